// The view as a still picture: for paper, whose shape is not the window's, and for saving.

const STILL_RATIO = 2;
const STILL_SIDE = 800;
const MARGIN = 20;
const LINE_HEIGHT = 20;

function canvasOf(width, height) {
  return element("canvas", { width: Math.round(width * STILL_RATIO), height: Math.round(height * STILL_RATIO) });
}

// All that the window shows of the layers, without the empty space round them.
function stillOf(pane, side = STILL_SIDE) {
  const { plane, colours } = pane.data;
  const { min, max } = pane.window();
  const pad = 0.05 * Math.max(...plane.size) || Infinity;
  const [west, south] = [Math.max(min.x, -pad), Math.max(min.y, -pad)];
  const [east, north] = [Math.min(max.x, plane.size[0] + pad), Math.min(max.y, plane.size[1] + pad)];
  const view = west < east && south < north ? { west, south, east, north } : { west: min.x, south: min.y, east: max.x, north: max.y };
  const [across, up] = [view.east - view.west, view.north - view.south];
  const size = [across, up].map((steps) => Math.max((side * steps) / Math.max(across, up), 1));
  const [layers, still] = [0, 1].map(() => new Painter(canvasOf(...size), view, STILL_RATIO, colours));
  pane.paintWith(layers, []);
  pane.base?.paint(still, plane);
  still.context.globalAlpha = pane.base ? BASE_OPACITY : 1;
  still.context.drawImage(layers.context.canvas, 0, 0);
  const sheet = new Sheet(size[0], colours.ink, 0);
  sheet.image(still.context.canvas);
  const latitude = plane.mercator ? pane.placeOf(centreOf(view)).lat : 0;
  sheet.scaleBar((plane.step * across * Math.cos((latitude * Math.PI) / 180)) / size[0]);
  if (pane.base) sheet.text(pane.base.source.credits.map(([text, href]) => `${text} (${href})`).join(", "), 11);
  return sheet.finish();
}

// Things set down a page in reading order. It is drawn at the end, when its height is known.
class Sheet {
  constructor(width, ink, margin = MARGIN) {
    Object.assign(this, { width: Math.max(width, 300), ink, margin, x: 0, y: 0, strokes: [] });
    this.ruler = canvasOf(1, 1).getContext("2d");
  }

  place(width, draw, height = LINE_HEIGHT) {
    if (this.x && this.x + width > this.width) this.newLine(height);
    this.strokes.push({ x: this.x, y: this.y, draw });
    this.x += width;
  }

  newLine(height = LINE_HEIGHT) {
    Object.assign(this, { x: 0, y: this.y + height });
  }

  word(text, size = 13, weight = 400, indent = 0, drawBefore) {
    const font = (this.ruler.font = `${weight} ${size}px ${FONT}`);
    const draw = (context) => {
      Object.assign(context, { font, fillStyle: this.ink }).fillText(text, indent, size, this.width - indent);
      drawBefore?.(context);
    };
    this.place(indent + this.ruler.measureText(`${text} `).width, draw, 1.5 * size);
  }

  text(text, size = 13, weight = 400) {
    if (!text) return;
    for (const word of text.trim().split(/\s+/)) this.word(word, size, weight);
    this.newLine(1.5 * size + 3);
  }

  entry({ kind, colour, label }) {
    const shapes = { line: "M0 8h14", hatch: "M0 8l7-7M0 15L14 1M7 15l7-7", dot: "M1 8a6 6 0 1 0 12 0a6 6 0 1 0-12 0", diamond: "M0 8l7-7l7 7l-7 7z" };
    const swatch = new Path2D(shapes[kind === "ring" ? "dot" : kind] ?? "M0 1h14v14H0z");
    const isStroked = ["line", "outline", "ring"].includes(kind);
    const draw = (context) => {
      if (!isStroked && kind !== "hatch") Object.assign(context, { fillStyle: colour }).fill(swatch);
      Object.assign(context, { strokeStyle: isStroked ? colour : this.ink, lineWidth: isStroked ? 2 : 0.6 }).stroke(swatch);
    };
    this.word(`${label}  `, 13, 400, kind ? 19 : 0, kind && draw);
  }

  image(canvas) {
    const [width, height] = [canvas.width / STILL_RATIO, canvas.height / STILL_RATIO];
    this.place(width, (context) => context.drawImage(canvas, 0, 0, width, height));
    this.newLine(height + 4);
  }

  scaleBar(metresPerPixel) {
    const most = 120 * metresPerPixel;
    const power = 10 ** Math.floor(Math.log10(most));
    const metres = power * [5, 2, 1].find((factor) => factor * power <= most);
    const length = metres / metresPerPixel;
    const label = metres >= 1000 ? `${metres / 1000} km` : `${+metres.toPrecision(1)} m`;
    this.word(label, 13, 400, length + 6, (context) => context.fillRect(0, 7, length, 3));
    this.newLine();
  }

  finish() {
    const context = canvasOf(this.width + 2 * this.margin, this.y + 2 * this.margin).getContext("2d");
    Object.assign(context, { fillStyle: "#fff" }).fillRect(0, 0, context.canvas.width, context.canvas.height);
    for (const { x, y, draw } of this.strokes) {
      context.setTransform(STILL_RATIO, 0, 0, STILL_RATIO, STILL_RATIO * (x + this.margin), STILL_RATIO * (y + this.margin));
      draw(context);
    }
    return context.canvas;
  }
}

// A picture travels without its page, so it carries the title, the legend and the caution.
function pictureOf(panes) {
  const { data } = panes[0];
  const textOf = (selector) => document.querySelector(selector)?.textContent;
  const sheet = new Sheet(STILL_SIDE, data.colours.ink);
  sheet.text(textOf("h1"), 22, 700);
  sheet.text(textOf(".subtitle"));
  for (const pane of panes) {
    const parts = new Set(data.layers.filter((layer) => pane.follows(layer)).map((layer) => pane.partName(layer)));
    sheet.newLine(6);
    sheet.text([pane.theme && themeName(data, pane.theme), ...parts].filter(Boolean).join(" · "), 15, 700);
    for (const layer of data.layers.filter((layer) => pane.shown.has(layer))) {
      if (data.layers.length > 1) sheet.word(`${layer.name} `, 13, 700);
      for (const entry of legendEntries(pane, layer)) if (!entry.mark || pane.marks.has(entry.mark)) sheet.entry(entry);
      sheet.newLine();
    }
    sheet.image(stillOf(pane));
  }
  sheet.text(textOf("#caution"));
  sheet.text(textOf("footer"), 12);
  return sheet.finish();
}

function savePicture(panes) {
  const download = `${document.title.replace(/[^\p{L}\p{N}]+/gu, " ").trim() || "map"}.png`;
  pictureOf(panes).toBlob((blob) => element("a", { download, href: URL.createObjectURL(blob) }).click());
}

function prepareForPaper(panes) {
  if (byId("caution")) byId("caution").open = true;
  for (const pane of panes) {
    const still = Object.assign(stillOf(pane, panes.length > 1 ? 440 : 700), { className: "still" });
    pane.section.querySelector(".still")?.remove();
    pane.section.querySelector(".stage").append(still);
  }
}
