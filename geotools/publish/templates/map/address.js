// The address keeps what the reader sees, so that a link or a bookmark opens the same.
// It leaves the base map out: opening a page must never contact a server.

function writeAddress(panes) {
  const { data, map } = panes[0];
  const address = new URLSearchParams();
  for (const pane of panes.filter((pane) => pane.theme)) {
    address.append("theme", `${data.layers.indexOf(pane.theme.layer) + 1}.${pane.theme.column}`);
    for (const [column, { parts }] of Object.entries(data.pickers)) address.append(`pick.${column}`, parts[pane.parts[column]]);
  }
  // The corners, and not a zoom level, so that a phone shows all that a desk's screen did.
  address.set("view", map.getBounds().toBBoxString().split(",").map((edge) => +(+edge).toFixed(6)).join("_"));
  // A page inside a notebook or a mail program's preview has no address of its own.
  if (window === top) history.replaceState(null, "", `#${address}`);
}

// Whatever the address names that this map does not have is passed over.
function readAddress(data) {
  const address = new URLSearchParams(location.hash.slice(1));
  const themeOf = (name) => data.themes.find((theme) => name === `${data.layers.indexOf(theme.layer) + 1}.${theme.column}`);
  const partsOf = (pane) =>
    Object.entries(data.pickers)
      .map(([column, { parts }]) => [column, parts.indexOf(address.getAll(`pick.${column}`)[pane])])
      .filter(([, part]) => part >= 0);
  const [west, south, east, north] = address.get("view")?.split("_").map(Number) ?? [];
  return {
    themes: address.getAll("theme").map(themeOf).filter(Boolean).slice(0, 2),
    parts: [0, 1].map((pane) => Object.fromEntries(partsOf(pane))),
    bounds: west < east && south < north && isFinite(east - west + north - south) ? L.latLngBounds([south, west], [north, east]) : undefined,
  };
}
