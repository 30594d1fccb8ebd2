Name:           roceguard
Version:        0.1.0
Release:        1%{?dist}
Summary:        Configuration and health agent for RoCEv2 hosts
License:        MIT
Source0:        %{name}-%{version}.tar.gz

BuildRequires:  gcc
BuildRequires:  make
BuildRequires:  pkgconfig(cmocka)
BuildRequires:  pkgconfig(json-c) >= 0.14
BuildRequires:  pkgconfig(yaml-0.1)
BuildRequires:  pkgconfig(libarchive) >= 3.3
BuildRequires:  pkgconfig(libcrypto)
BuildRequires:  pkgconfig(libcurl) >= 7.59
BuildRequires:  pkgconfig(libevent) >= 2.1
BuildRequires:  pkgconfig(libevent_openssl)
BuildRequires:  pkgconfig(libevent_pthreads)
BuildRequires:  pkgconfig(libibverbs) >= 1.12
BuildRequires:  pkgconfig(libmnl)
BuildRequires:  pkgconfig(libnl-genl-3.0)
BuildRequires:  pkgconfig(libnl-route-3.0) >= 3.4
BuildRequires:  pkgconfig(librdmacm)
BuildRequires:  pkgconfig(libssl)
BuildRequires:  pkgconfig(ncursesw)
BuildRequires:  pkgconfig(zlib)
BuildRequires:  systemd-rpm-macros
# Loaded when it is needed.
Requires:       libarchive
Suggests:       mstflint

%description
roceguard sets DSCP mapping, PFC, ECN, MTU and IRQ affinity, proves with RDMA
probes that they took effect, and says whether this host, a peer or the fabric
is at fault. Installing it changes no port, and neither enables nor starts the
daemon.

%prep
%setup -q

%build
%configure --docdir=%{_docdir}/%{name}
%make_build

%install
%make_install systemdunitdir=%{_unitdir} sysusersdir=%{_sysusersdir}
install -d %{buildroot}%{_sysconfdir}/%{name}

%check
%make_build check

# No preset is applied: one that enables every unit could start a policy that says "enforce".
%post
systemd-sysusers %{name}.conf || :

%preun
%systemd_preun %{name}.service %{name}-fabric.service

%postun
%systemd_postun_with_restart %{name}.service %{name}-fabric.service

%files
%license LICENSE
%dir %{_sysconfdir}/%{name}
%{_sbindir}/%{name}
%{_datadir}/%{name}/
%{_datadir}/bash-completion/completions/%{name}
%{_docdir}/%{name}/
%{_mandir}/man?/%{name}*
%{_sysusersdir}/%{name}.conf
%{_unitdir}/%{name}.service
%{_unitdir}/%{name}-fabric.service
