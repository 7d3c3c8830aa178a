// Find what the page itself holds: texts, parts of a picker, themes, or a latitude and longitude.

const MOST_FOUND = 8;
const POSITION = /^(-?\d+\.\d+)\s*[,; ]\s*(-?\d+\.\d+)$/;

const plain = (text) => text.normalize("NFD").replace(/\p{M}/gu, "").toLowerCase().trim();

function* positionsFound([pane], query) {
  const numbers = POSITION.exec(query)?.slice(1).map(Number);
  if (!numbers || !pane.data.plane.mercator) return;
  // People type either number first, and only one order will lie on the map.
  const places = [numbers, numbers.toReversed()].flatMap(([lat, lng]) => [L.latLng(lat, lng), L.latLng(lat, lng + 360)]);
  const place = places.find((place) => pane.bounds.pad(0.2).contains(place));
  const go = () => {
    pane.map.setView(place, Math.max(pane.map.getZoom(), 11), { animate: false });
    pane.describe(place);
  };
  if (place) yield { text: `${place.lat}, ${place.wrap().lng.toFixed(5)}`, about: "Latitude and longitude", go };
}

// Pick a part on the map that can show it, or else change the first map's theme to one that can.
function showPart(panes, column, part) {
  const canShow = (theme) => followsPicker(theme) && theme.layer.picker === column;
  const pane = panes.find((pane) => canShow(pane.theme)) ?? panes[0];
  if (!canShow(pane.theme)) pane.choose(pane.data.themes.find(canShow) ?? pane.theme);
  pane.pick(column, part);
  pane.map.getContainer().scrollIntoView({ block: "nearest" });
}

function* choicesFound(panes, query) {
  const [pane] = panes;
  for (const [column, { label, parts }] of Object.entries(pane.data.pickers)) {
    for (const [part, text] of parts.entries()) {
      if (plain(text).includes(query)) yield { text, about: label, go: () => showPart(panes, column, part) };
    }
  }
  for (const theme of pane.data.themes) {
    if (plain(theme.label).includes(query)) yield { text: themeName(pane.data, theme), about: "Theme", go: () => pane.choose(theme) };
  }
}

function* featuresFound([pane], query) {
  for (const layer of pane.data.layers) {
    for (const field of layer.fields.filter((field) => field.searched)) {
      field.plain ??= field.texts.map(plain);
      const matches = [...field.plain.keys()].filter((code) => field.plain[code].includes(query));
      const goTo = (wanted) => async () => {
        await unpackCodes(field);
        const [codes, set] = [pane.codesOf(layer, field), new Set(wanted)];
        const hits = layer.shapes.list.filter((shape) => set.has(codes[shape.owner])).map((shape) => ({ layer, shape }));
        if (hits.length) pane.goTo(hits);
      };
      if (matches.length > 1) yield { text: `All ${matches.length} that match`, about: field.label, go: goTo(matches) };
      const exact = matches.filter((code) => field.plain[code] === query);
      for (const code of new Set([...exact, ...matches.slice(0, MOST_FOUND)])) {
        yield { text: field.texts[code], about: field.label, go: goTo([code]) };
      }
    }
  }
}

function startSearch(panes) {
  const [form, list] = [byId("search"), byId("found")];
  const input = form.querySelector("input");
  const choiceOf = ({ text, about, go }) => {
    const onclick = () => {
      input.focus();
      list.replaceChildren();
      go();
    };
    return button({ onclick }, `${text} `, element("small", {}, about));
  };
  input.oninput = () => {
    const query = plain(input.value);
    if (!query) return list.replaceChildren();
    const isExact = (found) => plain(found.text) === query;
    const found = [positionsFound, choicesFound, featuresFound].flatMap((find) => [...find(panes, query)]);
    const choices = found.sort((a, b) => isExact(b) - isExact(a)).slice(0, MOST_FOUND).map(choiceOf);
    const nothing = "Nothing in this map matches. It knows its own codes and names, and positions on it such as 51.02, 5.23.";
    list.replaceChildren(...(choices.length ? choices : [element("p", {}, nothing)]));
  };
  form.onsubmit = (event) => {
    event.preventDefault();
    input.oninput();
    list.querySelector("button")?.click();
  };
  form.addEventListener("keydown", ({ key }) => key === "Escape" && list.replaceChildren());
  addEventListener("pointerdown", ({ target }) => form.contains(target) || list.replaceChildren());
}
