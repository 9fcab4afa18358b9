/**
 * Encodes `[name, text or File]` pairs as a request's body and type.
 * FormData would rewrite the line breaks in a value, and an id may hold those.
 */
export function multipart(pairs) {
  const boundary = `resight-${crypto.getRandomValues(new Uint32Array(4)).join("")}`;
  const parts = pairs.flatMap(([name, value]) => {
    const file = value instanceof File ? `; filename="${value.name.replace(/["\\\r\n]/g, "_")}"` : "";
    return [`--${boundary}\r\nContent-Disposition: form-data; name="${name}"${file}\r\n\r\n`, value, "\r\n"];
  });
  return [new Blob([...parts, `--${boundary}--\r\n`]), `multipart/form-data; boundary=${boundary}`];
}
