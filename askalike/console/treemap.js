// The squarified treemap of Bruls, Huizing and van Wijk (2000).

const sum = (values) => values.reduce((total, value) => total + value, 0);

/** For sizes in falling order, rectangles of those areas that fill the space, each near square. */
export function squarify(sizes, width, height) {
  const scale = (width * height) / sum(sizes);
  const areas = sizes.map((size) => size * scale);
  const tiles = [];
  let [left, top] = [0, 0];
  while (areas.length) {
    const isWide = width - left >= height - top;
    const side = isWide ? height - top : width - left;
    const strip = [areas.shift()];
    while (areas.length && worstRatio([...strip, areas[0]], side) <= worstRatio(strip, side)) {
      strip.push(areas.shift());
    }
    const depth = sum(strip) / side;
    let along = 0;
    for (const length of strip.map((area) => area / depth)) {
      tiles.push(
        isWide
          ? { left, top: top + along, width: depth, height: length }
          : { left: left + along, top, width: length, height: depth },
      );
      along += length;
    }
    if (isWide) left += depth;
    else top += depth;
  }
  return tiles;
}

function worstRatio(strip, side) {
  const square = (sum(strip) / side) ** 2;
  return Math.max(strip[0] / square, square / strip.at(-1));
}
