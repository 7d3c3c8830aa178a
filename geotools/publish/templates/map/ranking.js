// A layer's ranked features as lists, whose entries lead to their places on the map.

const FIRST_LISTED = 10;

// Give each ranked feature its label. Where there are several lists, each has a letter.
function rankedEntries(layer) {
  const { ranking, shapes } = layer;
  const shapeOf = new Map(shapes.list.map((shape) => [shape.owner, shape]));
  ranking.lists.forEach((list, number) => {
    list.letter = ranking.lists.length > 1 ? String.fromCharCode(65 + (number % 26)).repeat(1 + number / 26) : "";
    list.entries = list.features
      .map((feature, order) => ({ layer, order, shape: shapeOf.get(feature), label: list.letter + list.ranks[order] }))
      .filter((entry) => entry.shape);
  });
  const entries = ranking.lists.flatMap((list) => list.entries);
  ranking.byFeature = new Map(entries.map((entry) => [entry.shape.owner, entry]));
  return entries.sort((a, b) => a.order - b.order);
}

async function rankingOf(pane, layer) {
  const { title, details, lists } = layer.ranking;
  const fields = details.map((column) => layer.fields.find((field) => field.column === column));
  await Promise.all(fields.map(unpackCodes));
  const itemOf = (entry) => {
    const line = (field) => {
      const text = field.texts[pane.codesOf(layer, field)[entry.shape.owner]];
      return element("span", { style: "display: block" }, `${field.label}: ${text}`);
    };
    entry.button = button({}, element("span", { className: "badge" }, entry.label), element("span", {}, ...fields.map(line)));
    entry.button.onclick = () => pane.goTo([entry], entry.button);
    return element("li", {}, entry.button);
  };
  const box = element("section", { className: "ranking" }, element("h2", {}, title));
  for (const { name, letter, entries } of lists) {
    const shown = lists.length > 1 ? FIRST_LISTED : 3 * FIRST_LISTED;
    const list = element("ol", {}, ...entries.slice(0, shown).map(itemOf));
    const more = button({ className: "more" }, `Show all ${entries.length}`);
    more.onclick = () => {
      list.append(...entries.slice(shown).map(itemOf));
      entries[shown].button.focus();
      more.remove();
    };
    if (name) box.append(element("h3", {}, letter ? `${letter}: ${name}` : name));
    box.append(list, ...(entries.length > shown ? [more] : []));
  }
  pane.section.addEventListener("painted", () => {
    for (const { button, shape } of layer.ranking.byFeature.values()) {
      if (button) button.ariaCurrent = pane.highlighted[0]?.shape === shape ? "true" : null;
    }
  });
  return box;
}
