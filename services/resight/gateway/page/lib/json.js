/** Like JSON.parse, but an integer too long for a double keeps its digits, as a raw JSON value. */
export function parseExactly(text) {
  const tooLong = (value, source) => !Number.isSafeInteger(value) && /^-?\d+$/.test(source);
  return JSON.parse(text, (_, value, { source } = {}) =>
    tooLong(value, source) ? JSON.rawJSON(source) : value,
  );
}
