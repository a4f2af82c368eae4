(() => {
  "use strict";
  const element = (id) => document.getElementById(id);
  const set = (id, attributes) => {
    for (const [name, value] of Object.entries(attributes)) element(id).setAttribute(name, value);
  };
  const steps = (from, to, n) => Array.from({ length: n + 1 }, (_, i) => from + (to - from) * i / n);
  const path = (points) => "M" + points.map(([x, y]) => `${x.toFixed(2)},${y.toFixed(2)}`).join("L");
  const fixed = (value, decimals) => value.toFixed(decimals).replace(/^-(?=[0.]+$)/, "").replace("-", "−");
  const percent = (rate) => `${fixed(100 * rate, 1)}%`;
  const density = (z) => Math.exp(-z * z / 2) / Math.sqrt(2 * Math.PI);

  // Φ(z) = 1/2 + φ(z)(z + z³/3 + z⁵/(3·5) + …), whose terms all share a sign.
  function below(z) {
    if (Math.abs(z) > 8) return z > 0 ? 1 : 0;
    let sum = 0;
    for (let term = z, odd = 3; sum + term !== sum; term *= z * z / odd, odd += 2) sum += term;
    return Math.min(1, Math.max(0, 0.5 + density(z) * sum));
  }

  function observer() {
    const [dprime, criterion, sd] = ["dprime", "criterion", "sd"].map((id) => element(id).valueAsNumber);
    const location = dprime / 2 + criterion;
    const zHit = (dprime - location) / sd;
    return {
      dprime, criterion, sd, location,
      hit: below(zHit),
      falseAlarm: below(-location),
      measured: zHit + location,
      dA: dprime * Math.SQRT2 / Math.hypot(1, sd),
      beta: density(zHit) / sd / density(location),
    };
  }

  function writeNumbers(o) {
    const texts = {
      "dprime-value": fixed(o.dprime, 2),
      "criterion-value": fixed(o.criterion, 2),
      "sd-value": fixed(o.sd, 2),
      hit_rate: percent(o.hit),
      miss_rate: percent(1 - o.hit),
      false_alarm_rate: percent(o.falseAlarm),
      rejection_rate: percent(1 - o.falseAlarm),
      measured_dprime: fixed(o.measured, 2),
      d_a: fixed(o.dA, 2),
      auc: fixed(below(o.dA / Math.SQRT2), 3),
      location: fixed(o.location, 2),
      beta: o.beta < 0.005 ? "< 0.01" : o.beta > 999 ? "> 999" : fixed(o.beta, 2),
      correct: percent((o.hit + 1 - o.falseAlarm) / 2),
      spoken: `Hits ${percent(o.hit)}, false alarms ${percent(o.falseAlarm)}.`,
    };
    for (const [id, text] of Object.entries(texts)) element(id).textContent = text;
  }

  const label = (x, y, text, anchor = "middle", turn = 0) =>
    `<text transform="translate(${x} ${y}) rotate(${turn})" text-anchor="${anchor}">${text}</text>`;
  const rule = (...points) => `<path d="${path(points)}"/>`;

  // Both figures are drawn in pixels, so that their text keeps its size on any screen.
  function drawEvidence(o) {
    const { width, height } = element("evidence").getBoundingClientRect();
    const [left, right, floor] = [-4.5, 8, height - 44];
    const tallest = density(0) / Math.min(1, o.sd);
    const x = (value) => (value - left) / (right - left) * width;
    const y = (value) => floor - value / tallest * (floor - 30);
    const curve = (mean, sd, from) =>
      steps(from, right, 250).map((value) => [x(value), y(density((value - mean) / sd) / sd)]);
    const area = (mean, sd) =>
      path([[x(o.location), floor], ...curve(mean, sd, o.location), [width, floor]]) + "Z";
    element("evidence-axes").innerHTML =
      steps(-4, 6, 5).map((tick) =>
        rule([x(tick), 24], [x(tick), floor]) + label(x(tick), floor + 18, fixed(tick, 0))).join("") +
      rule([0, floor], [width, floor]) + label(width / 2, height - 6, "Evidence");
    set("noise-curve", { d: path(curve(0, 1, left)) });
    set("signal-curve", { d: path(curve(o.dprime, o.sd, left)) });
    set("false-alarm-area", { d: area(0, 1) });
    set("hit-area", { d: area(o.dprime, o.sd) });
    set("criterion-line", { x1: x(o.location), x2: x(o.location), y1: 2, y2: floor });
    set("says-no", { x: Math.max(x(o.location) - 6, 36), y: 14 });
    set("says-yes", { x: Math.max(x(o.location) + 6, 42), y: 14 });
  }

  function drawRoc(o) {
    const { width, height } = element("roc").getBoundingClientRect();
    const floor = height - 44;
    const side = Math.min(width - 60, floor - 10);
    const edge = (width - side + 36) / 2;
    const at = (falseAlarm, hit) => [edge + side * falseAlarm, floor - side * hit];
    const inner = steps(9, -9, 360).map((k) => at(below(-k), below((o.dprime - k) / o.sd)));
    const curve = [at(0, 0), ...inner, at(1, 1)];
    element("roc-axes").innerHTML =
      steps(0, 1, 5).map((tick) =>
        rule(at(tick, 0), at(tick, 1)) + label(at(tick, 0)[0], floor + 18, fixed(tick, 1)) +
        rule(at(0, tick), at(1, tick)) + label(edge - 7, at(0, tick)[1] + 4, fixed(tick, 1), "end")).join("") +
      label(edge + side / 2, height - 6, "False-alarm rate F") +
      label(edge - 35, floor - side / 2, "Hit rate H", "middle", -90);
    const [cx, cy] = at(o.falseAlarm, o.hit);
    set("chance", { d: path([at(0, 0), at(1, 1)]) });
    set("roc-area", { d: path([...curve, at(1, 0)]) + "Z" });
    set("roc-curve", { d: path(curve) });
    set("roc-guides", { d: path([at(0, o.hit), [cx, cy], at(o.falseAlarm, 0)]) });
    set("roc-point", { cx, cy });
  }

  function update() {
    const o = observer();
    writeNumbers(o);
    drawEvidence(o);
    drawRoc(o);
  }

  element("controls").addEventListener("input", update);
  // The sliders take their first values again only after the event.
  element("controls").addEventListener("reset", () => setTimeout(update));
  new ResizeObserver(update).observe(element("evidence"));
  update();
})();
