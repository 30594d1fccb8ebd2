// The fleet that data.c printed, and words for its parts. The scripts form one module, in the
// order of fabric_html.c. Names come from other hosts: they go in as text nodes, never as markup.

const [fleet, ...hosts] = JSON.parse(document.getElementById("data").textContent);
const silentHosts = hosts.filter((host) => host.silent);
const ports = hosts.flatMap((host) => host.ports.map((port) => Object.assign(port, { host })));
// Bond members and VLANs are probed through their parent.
const railPorts = ports.filter((port) => port.parent === undefined);

// One that does not stop the fabric gets no more than a warning's colour.
const isGrave = (cause) => ["fail", "unknown"].includes(fleet.causes[cause]?.status);

function groupBy(items, keyOf) {
  const groups = new Map();
  for (const item of items) {
    const key = keyOf(item);
    if (!groups.has(key)) groups.set(key, []);
    groups.get(key).push(item);
  }
  return groups;
}

const count = (n, one, many = `${one}s`) => `${n.toLocaleString("en")} ${n === 1 ? one : many}`;
const brief = (value) => String(Number(value.toPrecision(value < 100 ? 2 : 3)));
const percent = (share) => `${brief(share * 100)}%`;
const microseconds = (us) => (us < 1000 ? `${brief(us)} µs` : `${brief(us / 1000)} ms`);
const bitRate = (bits) =>
  (bits < 1e9 ? `${brief(bits / 1e6)} Mbit/s` : `${brief(bits / 1e9)} Gbit/s`);
const portName = (port) => `${port.host.name} ${port.name}`;
const leafWords = (leaf) => (leaf.source === "ttl" ? `the leaf of ${leaf.name}` : leaf.name);
const lossOf = (probes) => (probes.sent ? (probes.lost ?? 0) / probes.sent : undefined);

function lossWords(probes) {
  if (!probes.sent) return "not probed";
  return `${(probes.lost ?? 0).toLocaleString("en")} of ${count(probes.sent, "probe")} lost`
    + ` ${fleet.window}`;
}

function cableWords(port) {
  const leaf = fleet.leaves[port.leaf];
  return [leaf && leafWords(leaf), port.socket].filter(Boolean).join(" ");
}

const PORT_STATES = {
  culprit: "cause",
  failing: "fails, with no shared cause",
  victim: "victim",
  warned: "warning",
  fine: "nothing found",
  unmeasured: "not measured",
  silent: "no report",
};

// Only a port that was probed, on a host whose report is complete, can be fine.
function portState(port) {
  if (isGrave(port.cause)) return port.culprit ? "culprit" : "victim";
  if (port.status === "fail") return "failing";
  if (port.status === "warn" || port.cause !== undefined) return "warned";
  const probed = port.host.ports.find((each) => each.name === port.parent) ?? port;
  return port.status || port.host.incomplete || !probed.sent ? "unmeasured" : "fine";
}

function stateWords(port) {
  const role = port.culprit ? "cause" : "victim of cause";
  return port.cause === undefined ? PORT_STATES[portState(port)] : `${role} ${port.cause + 1}`;
}

// A cell of a picture is a port, or just { host } where the host has no port to show.
function describeCell(cell) {
  if (cell.host.silent) return [cell.host.name, `no report: ${cell.host.silent}`];
  if (cell.name === undefined) return [cell.host.name, "no port on this rail"];
  const trip = cell.median && `round trip ${microseconds(cell.median)}`;
  return [portName(cell), stateWords(cell), cableWords(cell), lossWords(cell), trip,
    cell.rate && bitRate(cell.rate)];
}

