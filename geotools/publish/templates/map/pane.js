// One map, and what it shows. It sends "painted" up the page after any change.

const CLICK_REACH = 10;
// The canvas reaches past the window by this share, so that a short drag shows no bare edge.
const OVERHANG = 0.2;
// How far to zoom in on one point, in Web Mercator and in plain metres.
const CLOSE_ZOOM = { true: 13, false: 0 };

const followsPicker = (theme) => Boolean(theme) && theme.codes.length > theme.layer.count;

class Pane {
  constructor(data, theme) {
    const section = byId("pane").content.firstElementChild.cloneNode(true);
    byId("panes").append(section);
    Object.assign(this, { data, section, canvas: element("canvas", {}), highlighted: [], badges: [] });
    this.crs = data.plane.mercator ? L.CRS.EPSG3857 : L.CRS.Simple;
    this.themes = new Map(data.layers.map((layer) => [layer, layer.asOutline ? undefined : layer.themes[0]]));
    this.shown = new Set(data.layers.filter((layer) => !layer.covers));
    this.marks = new Set(["hatch", "outline"]);
    this.parts = Object.fromEntries(Object.entries(data.pickers).map(([column, { first }]) => [column, first]));
    this.popup = new Popup(this);
    this.addMap(section.querySelector(".map"));
    fillThemeList(this, section.querySelector(".theme"));
    section.querySelector(".choices").append(...Object.keys(data.pickers).map((column) => pickerOf(this, column)));
    const cover = data.layers.find((layer) => layer.covers);
    if (cover) this.choose(cover.themes[0]);
    this.choose(theme);
  }

  addMap(container) {
    const { mercator } = this.data.plane;
    const zooms = mercator ? { minZoom: 0, maxZoom: 21 } : { minZoom: -18, maxZoom: 12 };
    const map = L.map(container, { crs: this.crs, zoomSnap: 0, trackResize: false, keyboardPanDelta: 24, ...zooms });
    // Outlines are the background to the other layers, and often reach far past them.
    const drawn = this.data.layers.filter((layer) => layer.shapes.list.length);
    const filled = drawn.filter((layer) => !layer.asOutline);
    const { min, max } = boundsOf((filled.length ? filled : drawn).flatMap((layer) => layer.shapes.list));
    this.bounds = L.latLngBounds(this.placeOf(min), this.placeOf(max));
    this.map = map;
    map.attributionControl.setPrefix("Leaflet");
    const whole = button({ className: "whole", title: "Show the whole map", ariaLabel: "Show the whole map" }, "⌂");
    whole.onclick = () => this.fit();
    L.DomEvent.disableClickPropagation(whole);
    map.zoomControl.getContainer().append(whole);
    L.control.scale({ imperial: false }).addTo(map);
    // This kind of overlay takes any element, and stretches it while a zoom is animated.
    this.overlay = L.svgOverlay(this.canvas, this.bounds).addTo(map);
    map.on("moveend", () => this.paintSoon());
    map.on("click", (event) => this.describe(event.latlng));
    container.addEventListener("keydown", ({ key, target }) => {
      if (key === "Enter" && target === container) this.describe(map.getCenter());
    });
    // On paper the live map is hidden, and must not take that for its new size.
    this.resizing = new ResizeObserver(() => container.offsetWidth && map.invalidateSize({ animate: false }));
    this.resizing.observe(container);
  }

  close() {
    cancelAnimationFrame(this.frame);
    this.resizing.disconnect();
    this.setBase();
    this.map.remove();
    this.section.remove();
  }

  fit(bounds) {
    this.map.invalidateSize({ animate: false });
    // An old link may be to a map of another area under the same name.
    if (bounds?.intersects(this.bounds)) return this.map.fitBounds(bounds, { animate: false });
    const lone = this.bounds.getSouthWest().equals(this.bounds.getNorthEast());
    const maxZoom = lone ? CLOSE_ZOOM[this.data.plane.mercator] : undefined;
    const top = this.data.ranked.length ? 14 + 1.5 * BADGE_HEIGHT : 14;
    this.map.fitBounds(this.bounds, { paddingTopLeft: [14, top], paddingBottomRight: [14, 14], animate: false, maxZoom });
  }

  choose(theme) {
    if (theme) {
      for (const layer of this.data.layers) {
        if (layer.asOutline) this.themes.delete(layer);
        if (layer.covers && theme.layer.covers) this.shown.delete(layer);
      }
      this.shown.add(theme.layer);
      this.themes.set(theme.layer, theme);
    }
    this.theme = theme;
    this.refresh();
  }

  pick(column, part) {
    const before = this.parts[column];
    this.parts[column] = part;
    this.refresh();
    this.onPick?.(column, before);
  }

  // A picker above a theme that it does not change would pass for that theme's title.
  follows(layer) {
    return this.shown.has(layer) && followsPicker(this.themes.get(layer));
  }

  partName({ picker }) {
    return picker && this.data.pickers[picker].parts[this.parts[picker]];
  }

  // Codes that follow a picker hold one run of the layer's features for each part.
  codesOf({ count, picker }, { codes }) {
    return codes.length > count ? codes.subarray(this.parts[picker] * count, (this.parts[picker] + 1) * count) : codes;
  }

  refresh() {
    const { data, section, theme } = this;
    section.querySelector(".theme").selectedIndex = data.themes.indexOf(theme);
    section.querySelector(".chooser span").textContent = theme && themeName(data, theme);
    for (const select of section.querySelectorAll(".picker select")) {
      const { column } = select.dataset;
      select.selectedIndex = this.parts[column];
      select.parentElement.hidden = !data.layers.some((layer) => layer.picker === column && this.follows(layer));
    }
    section.querySelector(".legend").replaceChildren(...data.layers.map((layer) => legendOf(this, layer)));
    this.popup.refresh();
    this.paintSoon();
  }

  highlight(hits) {
    this.highlighted = hits;
    this.paintSoon();
  }

  // Go to features of one layer. A lone one has its values shown, with all else at its place.
  async goTo(hits, opener) {
    const [{ layer, shape }] = hits;
    if (!this.shown.has(layer) && layer.covers) this.choose(this.themes.get(layer));
    this.shown.add(layer);
    this.refresh();
    const { min, max } = boundsOf(hits.map((hit) => hit.shape));
    const isLone = hits.every((hit) => hit.shape.owner === shape.owner);
    const bounds = L.latLngBounds(this.placeOf(min), this.placeOf(max)).pad(isLone && !layer.asOutline ? 5 : 0.3);
    const maxZoom = min.equals(max) ? Math.max(CLOSE_ZOOM[this.data.plane.mercator], this.map.getZoom()) : undefined;
    this.map.fitBounds(bounds, { animate: false, maxZoom });
    this.map.getContainer().scrollIntoView({ block: "nearest" });
    await this.popup.open(isLone ? this.withNeighbours(hits[0]) : [], opener);
    this.highlight(hits);
  }

  bottomToTop() {
    const level = (layer) => (layer.covers ? 0 : !this.themes.get(layer) ? 1 : layer.ranking ? 3 : 2);
    return this.data.layers.filter((layer) => this.shown.has(layer)).sort((a, b) => level(a) - level(b));
  }

  // Changes often come several at once, and one painting serves them all.
  paintSoon() {
    cancelAnimationFrame(this.frame);
    this.section.ariaBusy = "true";
    this.frame = requestAnimationFrame(() => this.paint());
  }

  // The map's window, in steps.
  window() {
    const bounds = this.map.getBounds();
    return L.bounds(this.stepsOf(bounds.getSouthWest()), this.stepsOf(bounds.getNorthEast()));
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
    if (size.x && size.y) this.badges = this.paintWith(new Painter(canvas, view, ratio, this.data.colours), this.highlighted);
    this.overlay.setBounds(L.latLngBounds(northWest, southEast));
    this.section.ariaBusy = "false";
    this.section.dispatchEvent(new Event("painted", { bubbles: true }));
  }

  paintWith(painter, highlighted) {
    for (const layer of this.bottomToTop()) {
      painter.layer(layer, this.themes.get(layer), this.marks, (holder) => this.codesOf(layer, holder));
      const own = highlighted.filter((hit) => hit.layer === layer).map((hit) => hit.shape);
      painter.rim(layer.shapes, own, this.data.colours.ink, 2.4);
    }
    const first = highlighted[0]?.layer.ranking?.byFeature.get(highlighted[0].shape.owner);
    const entries = [...(first ? [first] : []), ...this.data.ranked];
    return painter.badges(entries.filter((entry) => this.shown.has(entry.layer)), this.window());
  }

  describe(place) {
    const steps = this.stepsOf(place);
    const badge = this.badges.find(({ bounds }) => bounds.contains(steps));
    return this.popup.open(badge ? this.withNeighbours(badge.entry) : this.hitsAt(steps));
  }

  withNeighbours(hit) {
    if (hit.shape.dimension !== POINT && !hit.layer.covers) return [hit];
    return [hit, ...this.hitsAt(centreOf(hit.shape)).filter((other) => other.shape !== hit.shape)];
  }

  hitsAt(steps) {
    const reach = (CLICK_REACH * this.window().getSize().x) / this.map.getSize().x;
    const hits = (layer) => {
      const order = ({ owner }) => layer.ranking?.byFeature.get(owner)?.order ?? layer.count;
      const features = new Map(shapesAt(layer.shapes, steps, reach).map((shape) => [shape.owner, shape]));
      return [...features.values()].sort((a, b) => order(a) - order(b)).map((shape) => ({ layer, shape }));
    };
    return this.bottomToTop().reverse().filter((layer) => layer.fields.length || layer.asOutline).flatMap(hits);
  }

  setBase(source) {
    this.base?.remove();
    this.base = source && new BaseMap(this.map, source);
    this.map.getContainer().classList.toggle("based", Boolean(source));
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
