// What stands above a map: its theme list, its pickers and its legend.

// A layer's legend as plain entries, which the page and a saved picture both draw.
function legendEntries(pane, layer) {
  const { colours, layers } = pane.data;
  const theme = pane.themes.get(layer);
  if (!theme) return [{ kind: "line", colour: colours.ink, label: layers.length > 1 ? "" : layer.name }];
  const dots = layer.shapes.list[0]?.dimension === POINT;
  const kind = dots ? (layer.shapes.asDiamonds ? "diamond" : "dot") : "fill";
  const marks = ["hatch", "outline"].filter((mark) => theme[mark]);
  return [
    ...(theme === pane.theme ? [] : [{ label: `${theme.label}:` }]),
    ...theme.listed.map((code) => ({ kind, colour: theme.colours[code], label: theme.labels[code] })),
    ...marks.map((mark) => ({ kind: dots && mark === "outline" ? "ring" : mark, mark, colour: colours.outline, label: theme[mark].label })),
  ];
}

function legendOf(pane, layer) {
  const switchOf = (set, member, className, ...label) => {
    const box = element("input", { type: "checkbox", checked: set.has(member) });
    box.onchange = () => {
      const boxes = () => [...pane.section.querySelectorAll(".legend input")];
      const place = boxes().indexOf(box);
      set[box.checked ? "add" : "delete"](member);
      pane.refresh();
      boxes()[place].focus();
    };
    return element("label", { className }, box, ...label);
  };
  const entryOf = ({ kind, mark, colour, label }) => {
    const swatch = kind ? [element("span", { className: `swatch ${kind}`, style: `color: ${colour}` })] : [];
    return mark ? switchOf(pane.marks, mark, "", ...swatch, label) : element("span", {}, ...swatch, label);
  };
  const legend = element("div", {});
  if (pane.data.layers.length > 1) legend.append(switchOf(pane.shown, layer, "layer", layer.name));
  if (pane.shown.has(layer)) legend.append(...legendEntries(pane, layer).map(entryOf));
  return legend;
}

function fillThemeList(pane, select) {
  const { layers, themes } = pane.data;
  for (const layer of layers.filter((layer) => layer.themes.length)) {
    const options = layer.themes.map((theme) => new Option(theme.label));
    if (layers.length === 1) select.append(...options);
    else select.append(element("optgroup", { label: layer.name }, ...options));
  }
  select.parentElement.hidden = !themes.length;
  select.onchange = () => pane.choose(themes[select.selectedIndex]);
}

function pickerOf(pane, column) {
  const { label, parts } = pane.data.pickers[column];
  const select = element("select", { ariaLabel: label }, ...parts.map((part) => new Option(part)));
  select.dataset.column = column;
  select.onchange = () => pane.pick(column, select.selectedIndex);
  const stepper = (sign, word, step) =>
    button({ ariaLabel: word, onclick: () => pane.pick(column, (pane.parts[column] + step + parts.length) % parts.length) }, sign);
  return element("div", { className: "picker" }, label, stepper("‹", "Previous", -1), select, stepper("›", "Next", 1));
}

// A theme's name, with its layer's if another layer has a theme of that name too.
function themeName({ themes }, theme) {
  const isShared = themes.some((other) => other !== theme && other.label === theme.label);
  return isShared ? `${theme.layer.name}: ${theme.label}` : theme.label;
}
