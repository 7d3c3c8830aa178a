// One map with its theme list, legend and popups. A user's text only ever becomes text nodes.

const CLICK_REACH = 10;
// The canvas reaches past the window by this share, so that a short drag shows no bare edge.
const OVERHANG = 0.2;

function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

function legendEntry(label, kind, style) {
  const swatch = element("span", { className: `swatch ${kind}` });
  Object.assign(swatch.style, style);
  return element("span", {}, swatch, label);
}

class Pane {
  constructor(data, theme) {
    const section = document.getElementById("pane").content.firstElementChild.cloneNode(true);
    document.querySelector("main").append(section);
    Object.assign(this, { data, section, canvas: element("canvas", {}) });
    this.crs = data.plane.mercator ? L.CRS.EPSG3857 : L.CRS.Simple;
    this.themes = new Map(data.layers.map((layer) => [layer, layer.themes[0]]));
    this.shown = new Set(data.layers.filter((layer) => !layer.covers));
    this.marks = new Set(["hatch", "outline"]);
    this.addMap(section.querySelector(".map"));
    this.addThemeList(section.querySelector(".theme"), theme);
    this.choose(theme);
  }

  addMap(container) {
    const { mercator, size } = this.data.plane;
    const zooms = mercator ? { minZoom: 0, maxZoom: 21 } : { minZoom: -18, maxZoom: 12 };
    const map = L.map(container, { crs: this.crs, zoomSnap: 0.1, trackResize: false, ...zooms });
    this.bounds = L.latLngBounds(this.placeOf(L.point(0, 0)), this.placeOf(L.point(size)));
    this.map = map;
    map.attributionControl.setPrefix("Leaflet");
    L.control.scale({ imperial: false }).addTo(map);
    // This kind of overlay takes any element, and stretches it while a zoom is animated.
    this.overlay = L.svgOverlay(this.canvas, this.bounds).addTo(map);
    map.on("moveend", () => this.paintSoon());
    map.on("click", (event) => this.describe(event.latlng));
    this.resizing = new ResizeObserver(() => map.invalidateSize({ animate: false }));
    this.resizing.observe(container);
  }

  close() {
    cancelAnimationFrame(this.frame);
    this.resizing.disconnect();
    this.map.remove();
    this.section.remove();
  }

  addThemeList(select, chosen) {
    const { layers, themes } = this.data;
    for (const layer of layers.filter((layer) => layer.themes.length)) {
      const options = layer.themes.map((theme) => new Option(theme.label, "", false, theme === chosen));
      if (layers.length === 1) select.append(...options);
      else select.append(element("optgroup", { label: layer.name }, ...options));
    }
    select.parentElement.hidden = !themes.length;
    select.onchange = () => this.choose(themes[select.selectedIndex]);
  }

  fit() {
    this.map.invalidateSize({ animate: false });
    const lone = this.data.plane.size.every((steps) => steps === 0);
    const maxZoom = lone ? (this.data.plane.mercator ? 13 : 0) : undefined;
    this.map.fitBounds(this.bounds, { padding: [14, 14], animate: false, maxZoom });
  }

  choose(theme) {
    if (theme) {
      if (theme.layer.covers && this.theme?.layer.covers) this.shown.delete(this.theme.layer);
      this.shown.add(theme.layer);
      this.themes.set(theme.layer, theme);
    }
    this.theme = theme;
    this.section.querySelector(".chooser span").textContent = theme?.label;
    this.refresh();
  }

  refresh() {
    const legends = this.data.layers.map((layer) => this.legendOf(layer));
    this.section.querySelector(".legend").replaceChildren(...legends);
    this.map.closePopup();
    this.paintSoon();
  }

  legendOf(layer) {
    const { layers, colours } = this.data;
    const theme = this.themes.get(layer);
    const legend = element("div", {});
    if (layers.length > 1) legend.append(this.switchOf(this.shown, layer, "layer", layer.name));
    if (!this.shown.has(layer)) return legend;
    if (!theme) {
      legend.append(legendEntry(layers.length > 1 ? "" : layer.name, "line", { color: colours.ink }));
      return legend;
    }
    if (theme !== this.theme) legend.append(element("span", {}, `${theme.label}:`));
    legend.append(...theme.labels.map((label, i) => legendEntry(label, "", { background: theme.colours[i] })));
    for (const mark of ["hatch", "outline"].filter((mark) => theme[mark])) {
      const entry = legendEntry(theme[mark].label, mark, { color: colours.outline });
      legend.append(this.switchOf(this.marks, mark, "", entry));
    }
    return legend;
  }

  switchOf(set, member, className, label) {
    const box = element("input", { type: "checkbox", checked: set.has(member) });
    box.onchange = () => {
      set[box.checked ? "add" : "delete"](member);
      this.refresh();
    };
    return element("label", { className }, box, label);
  }

  bottomToTop() {
    return [...this.shown].sort((a, b) => b.covers - a.covers);
  }

  // Changes often come several at once, and one painting serves them all.
  paintSoon() {
    cancelAnimationFrame(this.frame);
    this.section.ariaBusy = "true";
    this.frame = requestAnimationFrame(() => this.paint());
  }

  paint() {
    const { map, canvas } = this;
    const overhang = map.getSize().multiplyBy(OVERHANG).round();
    const size = map.getSize().add(overhang).add(overhang);
    const northWest = map.containerPointToLatLng(overhang.multiplyBy(-1));
    const southEast = map.containerPointToLatLng(size.subtract(overhang));
    const [start, end] = [this.stepsOf(northWest), this.stepsOf(southEast)];
    const view = { west: start.x, north: start.y, east: end.x, south: end.y };
    const ratio = Math.min(devicePixelRatio, 2);
    [canvas.width, canvas.height] = [size.x * ratio, size.y * ratio];
    if (size.x && size.y) {
      const painter = new Painter(canvas, view, ratio, this.data.colours);
      for (const layer of this.bottomToTop()) painter.layer(layer, this.themes.get(layer), this.marks);
    }
    this.overlay.setBounds(L.latLngBounds(northWest, southEast));
    this.section.ariaBusy = "false";
  }

  async describe(place) {
    const { x, y } = this.stepsOf(place);
    const beside = this.map.layerPointToLatLng(this.map.latLngToLayerPoint(place).add([CLICK_REACH, 0]));
    const reach = this.stepsOf(beside).x - x;
    const hits = this.bottomToTop()
      .filter((layer) => layer.fields.length)
      .map((layer) => ({ layer, shape: shapeAt(layer.shapes, x, y, reach) }))
      .filter((hit) => hit.shape);
    if (!hits.length) return;
    // A boundary that is only outlined gives way to what shows through it.
    const { layer, shape } = hits.findLast((hit) => hit.layer.themes.length) ?? hits.at(-1);
    await Promise.all(layer.fields.map(unpackCodes));
    const size = this.map.getSize();
    const popup = L.popup({ maxWidth: Math.min(340, size.x - 70), maxHeight: Math.min(320, size.y - 90) });
    popup.setLatLng(place).setContent(this.tableOf(layer, shape.owner)).openOn(this.map);
    const paths = pathsOf(layer.shapes, shape).map((path) => path.map((point) => this.placeOf(point)));
    const mark = L.polyline(paths, { color: this.data.colours.ink, weight: 2, interactive: false });
    mark.addTo(this.map);
    popup.on("remove", () => mark.remove());
  }

  tableOf(layer, feature) {
    const isShown = (field) => field.column === this.themes.get(layer)?.column;
    const row = (field) =>
      element(
        "tr",
        { className: isShown(field) ? "shown" : "" },
        element("th", {}, field.label),
        element("td", {}, field.texts[field.codes[feature]]),
      );
    return element("table", {}, ...[...layer.fields].sort((a, b) => isShown(b) - isShown(a)).map(row));
  }

  setBase(base) {
    this.tiles?.remove();
    const options = base && { attribution: base.credit, maxNativeZoom: base.zoom, maxZoom: 21 };
    this.tiles = base && L.tileLayer(`${base.host}/{z}/{x}/{y}.png`, options).addTo(this.map);
    this.map.getContainer().classList.toggle("based", Boolean(base));
  }

  placeOf(steps) {
    const { origin, step } = this.data.plane;
    return this.crs.unproject(steps.multiplyBy(step).add(origin));
  }

  // Leaflet's own projection stops at 85 degrees, and a zoomed-out canvas reaches further.
  stepsOf({ lat, lng }) {
    const { mercator, origin, step } = this.data.plane;
    const [radius, radian] = [L.Projection.SphericalMercator.R, Math.PI / 180];
    const north = mercator ? radius * Math.asinh(Math.tan(lat * radian)) : lat;
    return L.point(mercator ? radius * lng * radian : lng, north).subtract(origin).divideBy(step);
  }
}
