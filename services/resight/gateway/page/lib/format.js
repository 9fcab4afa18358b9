export const number = (value) => value.toLocaleString("en");

export const count = (amount, noun, plural = `${noun}s`) =>
  `${number(amount)} ${amount === 1 ? noun : plural}`;

export const percent = (share) => (share > 0 && share < 0.01 ? "<1%" : `${Math.round(100 * share)}%`);

export const dimensions = ({ width, height }) => `${width} × ${height}`;

export function bytes(amount) {
  const units = ["B", "kB", "MB", "GB", "TB"];
  const step = Math.min(Math.floor(Math.log10(Math.max(amount, 1)) / 3), units.length - 1);
  return `${Number((amount / 1000 ** step).toPrecision(3))} ${units[step]}`;
}

export function duration(seconds) {
  if (seconds < 90) return `${Math.round(seconds)} s`;
  return seconds < 5400 ? `${Math.round(seconds / 60)} min` : `${Math.round(seconds / 3600)} h`;
}

/** The last part of an id that is a path. */
export const shortName = (id) => id.split("/").at(-1).trim() || id;
