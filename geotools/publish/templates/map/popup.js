// The values of everything at a place. Leaflet's own popup has too little room on a phone.

const MOST_DESCRIBED = 12;

class Popup {
  constructor(pane) {
    Object.assign(this, { pane, box: pane.section.querySelector(".popup"), hits: [] });
    pane.section.addEventListener("keydown", (event) => event.key === "Escape" && this.close());
  }

  // A hit is a layer and one of its shapes. `opener` gets the keyboard back on closing.
  async open(hits, opener = this.pane.map.getContainer()) {
    await Promise.all(hits.flatMap((hit) => hit.layer.fields).map(unpackCodes));
    Object.assign(this, { hits, opener });
    this.pane.highlight(hits.filter((hit) => hit.layer === hits[0].layer));
    this.refresh();
    this.box.scrollTop = 0;
    if (hits.length) this.box.focus({ preventScroll: true });
    if (hits.length) this.reveal(centreOf(hits[0].shape));
  }

  close() {
    if (this.box.contains(document.activeElement)) this.opener.focus();
    this.open([]);
  }

  refresh() {
    const hits = this.hits.filter((hit) => this.pane.shown.has(hit.layer));
    const rest = hits.length - MOST_DESCRIBED;
    this.box.hidden = !hits.length;
    this.box.replaceChildren(
      button({ className: "close", ariaLabel: "Close", onclick: () => this.close() }, "×"),
      ...hits.slice(0, MOST_DESCRIBED).map((hit) => this.sectionOf(hit)),
      ...(rest > 0 ? [element("p", {}, `And ${rest} more. Zoom in to tell them apart.`)] : []),
    );
  }

  sectionOf({ layer, shape }) {
    const { pane } = this;
    const theme = pane.themes.get(layer);
    const codeOf = (holder) => pane.codesOf(layer, holder)[shape.owner];
    const isShown = (field) => field.column === theme?.column;
    const row = (field) =>
      element(
        "tr",
        { className: isShown(field) ? "shown" : "" },
        element("th", { scope: "row" }, field.label),
        element("td", {}, field.texts[codeOf(field)]),
      );
    const rank = layer.ranking?.byFeature.get(shape.owner);
    const heading = [rank?.label, pane.data.layers.length > 1 && layer.name, pane.partName(layer)].filter(Boolean);
    const section = element("section", {});
    if (heading.length) section.append(element("h2", {}, heading.join(" · ")));
    if (theme?.hatch && codeOf(theme.hatch)) section.append(element("p", {}, theme.hatch.label));
    const fields = layer.fields.toSorted((a, b) => isShown(b) - isShown(a));
    if (fields.length) section.append(element("table", {}, ...fields.map(row)));
    return section;
  }

  // Keep the place in sight together with its values, which lie over the map or under it.
  reveal(steps) {
    const { map } = this.pane;
    if (getComputedStyle(this.box).position === "static") {
      const pixel = map.latLngToContainerPoint(this.pane.placeOf(steps));
      const roomAbove = map.getContainer().getBoundingClientRect().top + Math.max(pixel.y - 90, 0);
      const hidden = this.box.getBoundingClientRect().bottom - innerHeight;
      scrollBy(0, Math.min(roomAbove, Math.max(hidden, 0)));
    } else if (map.getBounds().contains(this.pane.placeOf(steps))) {
      const covered = this.box.offsetWidth + 30;
      if (covered < map.getSize().x - 60) map.panInside(this.pane.placeOf(steps), { paddingBottomRight: [covered, 0], animate: false });
    }
  }
}
