// Heat maps: a column for each host and a row for each rail, in as many strips as that takes.

const LOSS_STEPS = [0, 0.001, 0.01, 0.1];
const LATENCY_STEPS = [2, 4, 10, 100]; // times the typical port's
const SLOWNESS_STEPS = [1 / 0.9, 1 / 0.75, 2, 1 / 0.3]; // the typical rate over the port's
const RAIL_LABEL_WIDTH = 52;
const WORST_LISTED = 5;

const rails = [...new Set(railPorts.map((port) => port.rail ?? 0))].sort((a, b) => a - b);

// A host's ports can share a rail, and the worst must be the one that shows.
function heatCell(host, rail, valueOf) {
  const candidates = host.ports.filter((port) => port.parent === undefined
    && (port.rail ?? 0) === rail);
  return candidates.sort((a, b) => (valueOf(b) ?? -1) - (valueOf(a) ?? -1))[0] ?? { host };
}

// Blocked probes do not count as lost, and old round trips stay: a low value clears no port.
function heatKind(cell, { valueOf, steps }) {
  if (cell.host.silent) return "silent";
  const value = valueOf(cell);
  const level = steps.filter((step) => value > step).length;
  if (level) return `heat${level}`;
  if (value === undefined) return "unmeasured";
  if (cell.status === "fail" || isGrave(cell.cause)) return "suspect";
  return cell.host.incomplete || cell.status === "unknown" ? "unmeasured" : "fine";
}

function heatScale() {
  const room = WIDTH - RAIL_LABEL_WIDTH - 4;
  const strips = Math.ceil(hosts.length / Math.floor(room / (hosts.length > 2500 ? 3 : 4)));
  const columns = Math.ceil(hosts.length / strips);
  const width = Math.min(120, Math.floor(room / columns));
  const words = width >= 64;
  const small = strips === 1 ? 12 : Math.max(4, Math.min(12, Math.floor(48 / rails.length)));
  return { columns, width, words, height: words ? 26 : small };
}

function stripLabels(grid, names) {
  const longest = names.reduce((most, name) => (name.length > most.length ? name : most));
  const room = grid.words ? grid.width : Math.min(160, textWidth(longest) + 30);
  const every = Math.ceil(room / grid.width);
  const top = names.flatMap((name, column) => {
    const x = grid.x + column * grid.width;
    if (column % every || (column && x + room > WIDTH)) return [];
    return [label(x + 3, grid.y - 5, shorten(name, room - 6)),
      svg("path", { class: "spine", d: `M${x + 0.5} ${grid.y}v-12` })];
  });
  const step = grid.height >= 12 ? 1 : Math.max(1, rails.length - 1);
  const side = rails.map((rail, row) => row % step === 0
    && label(grid.x - 5, grid.y + (row + 0.5) * grid.height + 4, `rail ${rail}`, "end"));
  return [...top, ...side];
}

// Returns the strip, and where it ends.
function drawStrip(stripHosts, top, scale, map) {
  const cells = rails.flatMap((rail) =>
    stripHosts.map((host) => heatCell(host, rail, map.valueOf)));
  const grave = ({ cause }) => isGrave(cause);
  const y = top + (cells.some((cell) => cell.culprit && grave(cell)) ? 46 : 18);
  const grid = new Grid(cells, { ...scale, x: RAIL_LABEL_WIDTH, y, columns: stripHosts.length });
  const wordsOf = (cell) => {
    if (cell.host.silent) return "no report";
    return map.valueOf(cell) === undefined ? "no data" : map.format(map.valueOf(cell));
  };
  const strip = svg("g", {}, ...stripLabels(grid, stripHosts.map((host) => host.name)),
    grid.draw((cell) => heatKind(cell, map), scale.words && wordsOf),
    ...drawCallouts(grid.culprits(y - 14).filter(grave)));
  return [strip, y + rails.length * scale.height + 7];
}

function worstPorts({ valueOf, steps, format, window }) {
  const raised = railPorts.filter((port) => valueOf(port) > steps[0]);
  const unmeasured = railPorts.filter((port) => valueOf(port) === undefined).length;
  const worst = raised.sort((a, b) => valueOf(b) - valueOf(a)).slice(0, WORST_LISTED);
  return html("figcaption", {},
    `${count(railPorts.length - unmeasured, "port")} measured`,
    unmeasured && `, ${unmeasured.toLocaleString("en")} not`,
    silentHosts.length && `; no report from ${count(silentHosts.length, "host")}`, `. ${window}. `,
    ...worst.flatMap((port, index) => [index ? ", " : "Worst: ",
      hostLink(port.host, portName(port)), ` ${format(valueOf(port))}`]));
}

function drawHeatMap(id, map) {
  if (!rails.length) return show(id, html("p", {}, "No host reported a port."));
  const scale = heatScale();
  const strips = [];
  let bottom = 0;
  for (let first = 0; first < hosts.length; first += scale.columns)
    [strips[strips.length], bottom] =
      drawStrip(hosts.slice(first, first + scale.columns), bottom, scale, map);
  const levels = map.steps.map((step, index) =>
    [`heat${index + 1}`, step ? `${map.beyond ?? "over"} ${map.format(step)}` : "some"]);
  return show(id,
    legend([["fine", map.fine], ...levels, ["suspect", "reads well, but the port is in trouble"],
      ["unmeasured", PORT_STATES.unmeasured], ["silent", PORT_STATES.silent]]),
    picture(bottom, `Heat map of ${id}`, ...strips), worstPorts(map));
}

function drawLatency(statistic) {
  const valueOf = (port) => port[statistic];
  const measured = railPorts.filter(valueOf);
  const untroubled = measured.filter((port) => port.status !== "fail");
  const values = (untroubled.length ? untroubled : measured).map(valueOf).sort((a, b) => a - b);
  if (!values.length) return show("latency", html("p", {}, "No round trip was measured."));
  const typical = values[Math.floor((values.length - 1) / 2)];
  const steps = LATENCY_STEPS.map((step) => step * typical);
  const fine = `up to twice the typical ${microseconds(typical)}`;
  const window = "Of each path's latest 256 small probes";
  return drawHeatMap("latency", { valueOf, steps, format: microseconds, fine, window });
}

// By the inverse of the rate, so that here too the greater value is the worse.
function drawBandwidth() {
  const rates = railPorts.map((port) => port.rate).filter(Boolean).sort((a, b) => a - b);
  if (!rates.length) return;
  const typical = rates[Math.floor(rates.length / 2)];
  drawHeatMap("bandwidth", {
    valueOf: (port) => port.rate && 1 / port.rate,
    steps: SLOWNESS_STEPS.map((step) => step / typical),
    format: (inverse) => bitRate(1 / inverse),
    beyond: "under",
    fine: `near the typical ${bitRate(typical)}`,
    window: "Each port's best flow, in its slower direction",
  });
}

drawBandwidth();
const statistic = document.querySelector("#latency select");
statistic.addEventListener("change", () => drawLatency(statistic.value));
drawHeatMap("loss", { valueOf: lossOf, steps: LOSS_STEPS, format: percent, fine: "none lost",
  window: `Probes lost ${fleet.window}` });
drawLatency(statistic.value);

