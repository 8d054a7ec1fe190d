// Numbers, times and messages, in words.

const RELATIVE = new Intl.RelativeTimeFormat("en", { numeric: "auto" });
const SECONDS_IN = { day: 86_400, hour: 3_600, minute: 60 };

export const number = (value) => value.toLocaleString("en");

export const count = (value, one, many = `${one}s`) =>
  `${number(value)} ${value === 1 ? one : many}`;

/** Never rounded to a certainty. */
export function percent(probability) {
  if (probability < 0.01) return "<1%";
  return probability > 0.99 ? ">99%" : `${Math.round(probability * 100)}%`;
}

export function ago(secondsSince1970) {
  const age = Date.now() / 1000 - secondsSince1970;
  const [unit, seconds] = Object.entries(SECONDS_IN).find(([, it]) => age >= it) ?? [];
  return unit ? RELATIVE.format(-Math.floor(age / seconds), unit) : "just now";
}

/** The service's messages begin in lower case, or with a file's name, which keeps its case. */
export const sentence = (message) => message.replace(/^[a-z](?=[a-z]* )/, (it) => it.toUpperCase());
