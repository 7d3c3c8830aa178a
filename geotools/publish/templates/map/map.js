// Start the page: unpack the layers, open one pane or two, and keep them on the same place.

async function unpackLayer(layer) {
  layer.shapes = await unpackShapes(layer.shapes);
  for (const theme of layer.themes) theme.layer = layer;
  await Promise.all(layer.themes.flatMap((theme) => [theme, theme.hatch, theme.outline]).map(unpackCodes));
}

function keepInStep(first, second) {
  let leading = false;
  for (const [leader, follower] of [[first, second], [second, first]]) {
    leader.map.on("moveend", () => {
      if (leading || !follower.section.isConnected) return;
      leading = true;
      follower.map.setView(leader.map.getCenter(), leader.map.getZoom(), { animate: false });
      leading = false;
    });
    // Two themes of one part stay on one part. One theme twice is there to compare its parts.
    leader.onPick = (column, before) => {
      if (!follower.section.isConnected || leader.theme === follower.theme || follower.parts[column] !== before) return;
      follower.parts[column] = leader.parts[column];
      follower.refresh();
    };
  }
}

const data = JSON.parse(byId("data").textContent);
await Promise.all(data.layers.map(unpackLayer));
data.themes = data.layers.flatMap((layer) => layer.themes);
const rankedLayers = data.layers.filter((layer) => layer.ranking?.lists.length);
for (const layer of data.layers) if (!rankedLayers.includes(layer)) layer.ranking = null;
data.ranked = rankedLayers.flatMap(rankedEntries);
// A second layer of points must be told from the first without its colours.
data.layers
  .filter((layer) => layer.shapes.list.at(-1)?.dimension === POINT)
  .forEach((layer, number) => (layer.shapes.asDiamonds = number % 2 === 1));

const named = (column, other) => data.themes.find((theme) => theme.column === column && theme !== other);
const left = named(data.sideBySide?.[0]) ?? data.themes.find((theme) => !theme.layer.asOutline);
const right = named(data.sideBySide?.[1], left);
const [compare, base] = [byId("compare"), byId("base")];
const panes = [new Pane(data, left)];

function companion(theme) {
  const others = data.themes.filter((other) => other !== theme);
  const own = theme === left ? right : undefined;
  return own ?? named(theme.column, theme) ?? (followsPicker(theme) ? theme : (others.find((other) => other.uncertain) ?? others[0]));
}

// The second pane has this theme; without one there is no second pane.
function showBeside(theme) {
  const [first] = panes;
  if (panes.length > 1) panes.pop().close();
  if (theme) panes.push(new Pane(data, theme));
  compare.checked = Boolean(theme);
  for (const pane of panes) pane.map.invalidateSize({ animate: false });
  first.paintSoon();
  if (!theme) return;
  const [, second] = panes;
  Object.assign(second.parts, first.parts);
  const { picker } = theme.layer;
  if (picker && theme === first.theme) second.parts[picker] = (first.parts[picker] + 1) % data.pickers[picker].parts.length;
  second.map.setView(first.map.getCenter(), first.map.getZoom(), { animate: false });
  second.setBase(data.baseMaps[base?.value]);
  second.refresh();
  keepInStep(first, second);
}

function openAddress() {
  const { themes, parts, bounds } = readAddress(data);
  const [first, second] = themes.length ? themes : [left, right];
  panes[0].choose(first);
  panes[0].fit();
  showBeside(second);
  panes.forEach((pane, number) => {
    Object.assign(pane.parts, parts[number]);
    pane.refresh();
  });
  panes[0].fit(bounds);
}

panes[0].fit();
for (const layer of rankedLayers) document.querySelector("main").append(await rankingOf(panes[0], layer));
if (base) fillBaseList(base, data.baseMaps);
byId("compare-switch").hidden = data.themes.length < 2 && !followsPicker(left);
openAddress();
startSearch(panes);

compare.onchange = () => {
  const sawAll = panes[0].map.getBounds().contains(panes[0].bounds);
  showBeside(compare.checked ? companion(panes[0].theme) : undefined);
  if (sawAll) panes[0].fit();
};
base?.addEventListener("change", () => panes.forEach((pane) => pane.setBase(data.baseMaps[base.value])));
byId("save").onclick = () => savePicture(panes);
byId("print").onclick = () => print();
addEventListener("beforeprint", () => prepareForPaper(panes));
addEventListener("hashchange", openAddress);
// Browsers limit how often an address may change, and a held arrow key would pass that limit.
addEventListener("painted", L.Util.throttle(() => writeAddress(panes), 350));
