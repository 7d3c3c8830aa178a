// Unpack the page's data, and find the feature at a place. Places are in steps of the plane.

const [POINT, LINE, POLYGON] = [0, 1, 2];

async function unpack({ width, packed }) {
  const text = atob(packed);
  const bytes = new Uint8Array(text.length);
  for (let i = 0; i < text.length; i++) bytes[i] = text.charCodeAt(i);
  const stream = new Response(bytes).body.pipeThrough(new DecompressionStream("deflate"));
  const planes = new Uint8Array(await new Response(stream).arrayBuffer());
  const numbers = new { 1: Int8Array, 2: Int16Array, 4: Int32Array }[width](planes.length / width);
  for (let byte = 0, at = 0; byte < width; byte++) {
    for (let i = 0; i < numbers.length; i++) numbers[i] |= planes[at++] << (8 * byte);
  }
  return numbers;
}

// Replace the packed codes of a theme, mark or field by their numbers, when first needed.
async function unpackCodes(holder) {
  if (holder?.codes.packed) holder.codes = await unpack(holder.codes);
}

function runningSums(moves, stride) {
  const sums = Int32Array.from(moves);
  for (let i = stride; i < sums.length; i++) sums[i] += sums[i - stride];
  return sums;
}

// A shape is a run of paths with one owner and dimension, such as a polygon and its holes.
async function unpackShapes(source) {
  const [moves, sizes, ownerMoves, dimensions] = await Promise.all(
    [source.moves, source.sizes, source.owners, source.dimensions].map(unpack),
  );
  const xy = runningSums(moves, 2);
  const owners = runningSums(ownerMoves, 1);
  const starts = new Int32Array(sizes.length + 1);
  const list = [];
  let shape;
  for (let path = 0; path < sizes.length; path++) {
    const [owner, dimension] = [owners[path], dimensions[path]];
    if (shape?.owner !== owner || shape.dimension !== dimension || dimension === POINT) {
      const [x, y] = [xy[starts[path]], xy[starts[path] + 1]];
      shape = { owner, dimension, first: path, last: path, west: x, east: x, south: y, north: y };
      list.push(shape);
    }
    shape.last = path;
    starts[path + 1] = starts[path] + 2 * sizes[path];
    for (let i = starts[path]; i < starts[path + 1]; i += 2) {
      shape.west = Math.min(shape.west, xy[i]);
      shape.east = Math.max(shape.east, xy[i]);
      shape.south = Math.min(shape.south, xy[i + 1]);
      shape.north = Math.max(shape.north, xy[i + 1]);
    }
  }
  return { xy, starts, list: bottomToTop(list) };
}

// Large polygons go under small ones, and lines and points on top, so that none is hidden.
function bottomToTop(list) {
  for (const shape of list) {
    const girth = shape.east - shape.west + shape.north - shape.south;
    shape.level = shape.dimension === POLYGON ? Math.clz32(girth) : 40 - shape.dimension;
  }
  return list.sort((a, b) => a.level - b.level);
}

function meets(shape, west, south, east, north) {
  return shape.east >= west && shape.west <= east && shape.north >= south && shape.south <= north;
}

// The shapes within reach of a place, from the top down.
function shapesAt(shapes, { x, y }, reach) {
  const isHit = (shape) => {
    if (!meets(shape, x - reach, y - reach, x + reach, y + reach)) return false;
    if (shape.dimension === POINT) return true;
    const edges = edgesOf(shapes, shape);
    if (shape.dimension === POLYGON) return encloses(edges, x, y);
    return edges.some(([a, b]) => L.LineUtil.pointToSegmentDistance({ x, y }, a, b) <= reach);
  };
  return shapes.list.filter(isHit).reverse();
}

const centreOf = (shape) => L.point(shape.west + shape.east, shape.south + shape.north).divideBy(2);

function boundsOf(list) {
  const end = (pick, edge) => list.reduce((far, shape) => pick(far, shape[edge]), list[0][edge]);
  return L.bounds([end(Math.min, "west"), end(Math.min, "south")], [end(Math.max, "east"), end(Math.max, "north")]);
}

// The edges that no two of the shapes share, so that neighbouring cells get one outline.
function rimOf(shapes, chosen) {
  const rim = new Map();
  for (const [a, b] of chosen.flatMap((shape) => edgesOf(shapes, shape))) {
    const middle = (a.x + b.x) * 2 ** 24 + a.y + b.y;
    if (!rim.delete(middle)) rim.set(middle, [a, b]);
  }
  return [...rim.values()];
}

function pathsOf({ xy, starts }, shape) {
  const paths = [];
  for (let path = shape.first; path <= shape.last; path++) {
    const points = [];
    for (let i = starts[path]; i < starts[path + 1]; i += 2) points.push(L.point(xy[i], xy[i + 1]));
    paths.push(points);
  }
  return paths;
}

function edgesOf(shapes, shape) {
  return pathsOf(shapes, shape).flatMap((path) => path.slice(1).map((end, i) => [path[i], end]));
}

function encloses(edges, x, y) {
  const crossed = ([a, b]) => a.y > y !== b.y > y && x < a.x + ((y - a.y) * (b.x - a.x)) / (b.y - a.y);
  return edges.filter(crossed).length % 2 === 1;
}
