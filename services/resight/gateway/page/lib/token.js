// The bearer token. It is no cookie, so no other site can make the browser send it.
const KEY = "resight.token";

export const token = {
  get: () => localStorage.getItem(KEY),
  keep: (value) => localStorage.setItem(KEY, value),
  forget: () => localStorage.removeItem(KEY),
};
