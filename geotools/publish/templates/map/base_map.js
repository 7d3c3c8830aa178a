// Tiles from a server, fetched only once the reader has chosen them.

const BASE_OPACITY = 0.75;

function fillBaseList(select, baseMaps) {
  const isOnSite = location.protocol.startsWith("http");
  baseMaps.forEach(({ name, needsSite }, value) => {
    const disabled = needsSite && !isOnSite;
    const when = disabled ? "only if this page is on a website" : "online";
    select.append(element("option", { value, disabled }, `${name} (${when})`));
  });
}

class BaseMap {
  constructor(map, source) {
    const link = ([text, href]) => element("a", { href, target: "_blank", rel: "noopener" }, text).outerHTML;
    Object.assign(this, { source, loaded: new Map(), failed: 0 });
    this.tiles = L.tileLayer(`${source.host}/{z}/{x}/{y}.png`, {
      attribution: source.credits.map(link).join(", "),
      maxNativeZoom: source.zoom,
      maxZoom: 21,
      // Without it a picture that holds tiles cannot be saved.
      crossOrigin: true,
      // The server gets the site's name even where the site sends none by default.
      referrerPolicy: "origin",
    });
    this.tiles.on({
      loading: () => (this.failed = 0),
      tileload: ({ tile, coords }) => this.loaded.set(tile, coords),
      tileunload: ({ tile }) => this.loaded.delete(tile),
      tileerror: () => this.report(++this.failed),
      load: () => this.report(this.failed),
    });
    this.tiles.addTo(map);
  }

  report(failed) {
    byId("trouble").textContent = failed
      ? `${this.loaded.size ? "Part of the" : "The"} base map did not load. You may be offline, or ${this.source.name} may be ` +
        "busy or refusing. The map's own layers are complete without it."
      : "";
  }

  remove() {
    this.tiles.remove().off();
    this.report(0);
  }

  paint(painter, { origin, step }) {
    const world = 2 * Math.PI * L.Projection.SphericalMercator.R;
    for (const [tile, { x, y, z }] of [...this.loaded].sort((a, b) => a[1].z - b[1].z)) {
      const side = world / 2 ** z;
      const corner = L.point(x * side - world / 2, world / 2 - y * side).subtract(origin).divideBy(step);
      const pixels = Math.ceil((side / step) * painter.scale);
      painter.context.drawImage(tile, ...painter.pixelOf(corner).map(Math.floor), pixels, pixels);
    }
  }
}
