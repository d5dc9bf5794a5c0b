// Numbers. A figure that the console prints too has the same digits here.

/** Like `toFixed`, but an exact half goes to the even digit, as in Python. */
function fixed(number, digits) {
  const isHalfAfterEven = /[02468]\.?50{30}$/.test(number.toFixed(digits + 31));
  return (isHalfAfterEven ? number * (1 - Number.EPSILON) : number).toFixed(digits);
}

const count = (number) => number.toLocaleString("en-US");
const several = (number, noun) => `${count(number)} ${noun}${number === 1 ? "" : "s"}`;
const percent = (share, digits = 0) => `${fixed(share * 100, digits)}%`;
const milliseconds = (ms) => `${count(Number(fixed(ms, 0)))} ms`;
const duration = (ms) => (ms < 1000 ? `${+ms.toFixed(1)} ms` : `${+(ms / 1000).toFixed(2)} s`);

/** Four significant digits. */
function dollars(usd) {
  const digits = Math.min(Math.max(3 - Math.floor(Math.log10(usd)), 0), 20);
  return `$${fixed(usd, digits).replace(/\.0*$|(\.\d*[1-9])0+$/, "$1")}`;
}

function measures({ latency_ms, cost_usd, tokens, input_tokens, output_tokens }) {
  tokens ??= (input_tokens ?? 0) + (output_tokens ?? 0);
  return [
    latency_ms > 0 && duration(latency_ms),
    cost_usd > 0 && dollars(cost_usd),
    tokens > 0 && several(tokens, "token"),
  ]
    .filter(Boolean)
    .join(" · ");
}
