// Paint whole layers on one canvas. A Leaflet object for each cell would be many times slower.

// A polygon narrower than this many pixels is painted as a block of whole pixels.
const SMALLEST_TRACED = 3;
const SMALLEST_BORDERED = 16;
// An outline round a point stands clear of it, so that the point's colour still shows.
const RING_GAP = 2;
const BADGE_HEIGHT = 19;
// More numbers than this would hide the map. Zooming in shows the others.
const MOST_BADGES = 20;

const FONT = getComputedStyle(document.body).fontFamily;

const dotRadius = (count) => (count < 500 ? 5.5 : count < 10000 ? 4 : 2.5);

class Painter {
  // `view` has the steps at the canvas's edges; `ratio` is the pixels in a CSS pixel.
  constructor(canvas, view, ratio, colours) {
    Object.assign(this, { view, ratio, colours, context: canvas.getContext("2d") });
    this.scale = canvas.width / (view.east - view.west);
    this.context.lineJoin = this.context.lineCap = "round";
  }

  // `codesOf` gives the codes of a theme or a mark, in the part that the reader has picked.
  layer({ shapes, covers }, theme, marks, codesOf) {
    const visible = this.visible(shapes);
    if (!theme) {
      this.outline(shapes, visible, "#fffa", 3);
      return this.outline(shapes, visible, this.colours.ink, 1.3);
    }
    const codes = codesOf(theme);
    const colourOf = (shape) => theme.colours[codes[shape.owner]];
    const [points, lines, polygons] = [POINT, LINE, POLYGON].map((dimension) =>
      visible.filter((shape) => shape.dimension === dimension),
    );
    this.polygons(shapes, polygons, colourOf);
    if (!covers) this.outline(shapes, polygons, this.colours.ink, 0.6);
    this.outline(shapes, lines, this.colours.ink, 4);
    for (const line of lines) this.outline(shapes, [line], colourOf(line), 2.8);
    const level = ({ owner }) => (codes[owner] === theme.empty ? -1 : codes[owner]);
    this.points(shapes, points.sort((a, b) => level(a) - level(b)), colourOf);
    const marked = (mark) => {
      const flags = codesOf(mark);
      return visible.filter((shape) => flags[shape.owner]);
    };
    if (theme.hatch && marks.has("hatch")) this.hatch(shapes, marked(theme.hatch));
    if (theme.outline && marks.has("outline")) {
      // Thin enough to leave a small cell's colour to be seen.
      const cell = polygons.length ? this.pixels(polygons.at(-1)) / this.ratio : Infinity;
      this.rim(shapes, marked(theme.outline), this.colours.outline, Math.min(Math.max(cell / 6, 0.9), 1.8));
    }
  }

  rim(shapes, chosen, colour, width) {
    const { context, ratio } = this;
    const edges = new Path2D();
    for (const [a, b] of rimOf(shapes, chosen)) {
      edges.moveTo(...this.pixelOf(a));
      edges.lineTo(...this.pixelOf(b));
    }
    const points = chosen.filter((shape) => shape.dimension === POINT);
    for (const [strokeStyle, thickness] of [["#fffc", 1.9 * width], [colour, width]]) {
      Object.assign(context, { strokeStyle, lineWidth: thickness * ratio }).stroke(edges);
      this.outline(shapes, points, strokeStyle, thickness);
    }
  }

  // Number the first entries in the window, but none over an earlier one. Returns those numbered.
  badges(entries, window) {
    const { context, ratio } = this;
    const height = BADGE_HEIGHT * ratio;
    const drawn = [];
    Object.assign(context, { font: `700 ${12 * ratio}px ${FONT}`, textAlign: "center", textBaseline: "middle" });
    for (const entry of entries.filter(({ shape }) => window.contains(centreOf(shape))).slice(0, MOST_BADGES)) {
      const [x, foot] = this.pixelOf(centreOf(entry.shape));
      // It stands on its feature as a pin does, and leaves the feature's colour to be seen.
      const y = foot - height;
      const width = Math.max(height, context.measureText(entry.label).width + 9 * ratio);
      const box = L.bounds([x - width / 2, y - height / 2], [x + width / 2, y + height / 2]);
      if (drawn.some((other) => other.box.overlaps(box))) continue;
      const pin = new Path2D(`M${x} ${foot - 2 * ratio}L${x - 5 * ratio} ${y}h${10 * ratio}z`);
      pin.roundRect(box.min.x, box.min.y, width, height, height / 2);
      drawn.push({ entry, box, pin, x, y });
    }
    for (const { entry, pin, x, y } of drawn.toReversed()) {
      Object.assign(context, { strokeStyle: "#fff", lineWidth: 2 * ratio }).stroke(pin);
      Object.assign(context, { fillStyle: this.colours.ink }).fill(pin);
      Object.assign(context, { fillStyle: "#fff" }).fillText(entry.label, x, y + ratio);
    }
    return drawn.map(({ entry, box }) => ({ entry, bounds: L.bounds(this.stepsOf(box.min), this.stepsOf(box.max)) }));
  }

  pixelOf({ x, y }) {
    return [(x - this.view.west) * this.scale, (this.view.north - y) * this.scale];
  }

  stepsOf({ x, y }) {
    return L.point(this.view.west + x / this.scale, this.view.north - y / this.scale);
  }

  visible(shapes) {
    const { west, south, east, north } = this.view;
    const margin = (10 * this.ratio) / this.scale;
    return shapes.list.filter((shape) =>
      meets(shape, west - margin, south - margin, east + margin, north + margin),
    );
  }

  polygons(shapes, polygons, colourOf) {
    const { context } = this;
    let current;
    for (const shape of polygons) {
      if (colourOf(shape) !== current) context.fillStyle = current = colourOf(shape);
      this.fill(shapes, shape);
    }
    // Painting the canvas on itself closes the seams that smoothing leaves between neighbours.
    for (let pass = 0; pass < 2; pass++) context.drawImage(context.canvas, 0, 0);
    const large = polygons.filter((shape) => this.pixels(shape) > SMALLEST_BORDERED * this.ratio);
    this.outline(shapes, large, "#0002", 0.6);
  }

  points(shapes, points, colourOf) {
    const { context } = this;
    context.strokeStyle = this.colours.ink;
    context.lineWidth = 0.6 * this.ratio;
    for (const shape of points) {
      context.fillStyle = colourOf(shape);
      this.trace(shapes, shape);
      context.fill();
      context.stroke();
    }
  }

  hatch(shapes, hatched) {
    const size = Math.round(7 * this.ratio);
    const tile = new OffscreenCanvas(size, size).getContext("2d");
    // A pale line under the dark one shows on every class, and leaves the class's colour true.
    for (const [colour, width] of [["#fffb", 1.8], [`${this.colours.ink}b0`, 0.7]]) {
      Object.assign(tile, { strokeStyle: colour, lineWidth: width * this.ratio });
      tile.stroke(new Path2D(`M0 ${size}L${size} 0`));
    }
    // The shapes cut the pattern from one sheet, so that it does not double where they meet.
    const { width, height } = this.context.canvas;
    const sheet = new Painter(new OffscreenCanvas(width, height), this.view, this.ratio, this.colours);
    for (const shape of hatched) if (shape.dimension !== LINE) sheet.fill(shapes, shape);
    sheet.context.globalCompositeOperation = "source-in";
    sheet.context.fillStyle = sheet.context.createPattern(tile.canvas, "repeat");
    sheet.context.fillRect(0, 0, width, height);
    this.context.drawImage(sheet.context.canvas, 0, 0);
  }

  outline(shapes, chosen, colour, width) {
    this.context.strokeStyle = colour;
    this.context.lineWidth = width * this.ratio;
    for (const shape of chosen) {
      this.trace(shapes, shape, RING_GAP);
      this.context.stroke();
    }
  }

  fill(shapes, shape) {
    const { context, view, scale } = this;
    if (shape.dimension === POLYGON && this.pixels(shape) < SMALLEST_TRACED) {
      const x = Math.round((shape.west - view.west) * scale);
      const y = Math.round((view.north - shape.north) * scale);
      const width = Math.round((shape.east - view.west) * scale) - x;
      const height = Math.round((view.north - shape.south) * scale) - y;
      context.fillRect(x, y, width || 1, height || 1);
    } else {
      this.trace(shapes, shape);
      context.fill();
    }
  }

  diamond(x, y, reach) {
    for (const [east, south] of [[1, 0], [0, 1], [-1, 0], [0, -1]]) this.context.lineTo(x + east * reach, y + south * reach);
    this.context.closePath();
  }

  pixels(shape) {
    return Math.max(shape.east - shape.west, shape.north - shape.south) * this.scale;
  }

  trace({ xy, starts, list, asDiamonds }, shape, gap = 0) {
    const { context, view, scale } = this;
    const radius = (dotRadius(list.length) + gap) * this.ratio;
    context.beginPath();
    for (let path = shape.first; path <= shape.last; path++) {
      for (let i = starts[path]; i < starts[path + 1]; i += 2) {
        const x = (xy[i] - view.west) * scale;
        const y = (view.north - xy[i + 1]) * scale;
        if (shape.dimension === POINT && asDiamonds) this.diamond(x, y, 1.4 * radius);
        else if (shape.dimension === POINT) context.arc(x, y, radius, 0, 2 * Math.PI);
        else if (i === starts[path]) context.moveTo(x, y);
        else context.lineTo(x, y);
      }
    }
  }
}
