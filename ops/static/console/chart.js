// The dashboard's chart of queue depths, drawn by the Chart.js that Unfold ships.

const REFRESH_MS = 30_000;
const MINUTE = 60_000;
const CLOCK = { hour: "2-digit", minute: "2-digit", hourCycle: "h23" };
// `gap` is the longest silence that a line bridges; a longer one means that beat was not running.
const SPANS = {
  hour: { tick: 10 * MINUTE, gap: 2 * MINUTE, format: CLOCK },
  day: { tick: 240 * MINUTE, gap: 10 * MINUTE, format: CLOCK },
  week: { tick: 1440 * MINUTE, gap: 60 * MINUTE, format: { weekday: "short", day: "numeric" } },
};

const card = document.querySelector("#history");
const buttons = [...card.querySelectorAll("[data-span]")];
const asked = new URLSearchParams(location.search).get("span");
let span = Object.hasOwn(SPANS, asked) ? asked : "hour";

const color = (name) => getComputedStyle(card).getPropertyValue(`--${name}`).trim();

/** Round times on the viewer's own clock. */
function ticksBetween(from, to) {
  const { tick } = SPANS[span];
  const offset = new Date().getTimezoneOffset() * MINUTE;
  const first = Math.ceil((from - offset) / tick) * tick + offset;
  const length = Math.floor((to - first) / tick) + 1;
  return Array.from({ length }, (_, index) => ({ value: first + index * tick }));
}

Chart.defaults.font.family = getComputedStyle(card).fontFamily;
const chart = new Chart(card.querySelector("canvas"), {
  type: "line",
  data: { datasets: [] },
  options: {
    animation: false,
    maintainAspectRatio: false,
    interaction: { mode: "index", intersect: false },
    elements: {
      line: { borderWidth: 1.75 },
      point: { radius: ({ dataset }) => (dataset?.data.length < 3 ? 2 : 0) },
    },
    scales: {
      x: {
        type: "linear",
        grid: { display: false },
        afterBuildTicks: (axis) => (axis.ticks = ticksBetween(axis.min, axis.max)),
        ticks: {
          color: () => color("quiet"),
          maxRotation: 0,
          callback: (time) => new Date(time).toLocaleString([], SPANS[span].format),
        },
      },
      y: {
        beginAtZero: true,
        suggestedMax: 4,
        border: { display: false },
        grid: { color: () => color("gridline") },
        ticks: { color: () => color("quiet"), precision: 0, maxTicksLimit: 6 },
      },
    },
    plugins: {
      legend: { position: "bottom", labels: { boxWidth: 8, boxHeight: 8 } },
      tooltip: { callbacks: { title: ([point]) => new Date(point.parsed.x).toLocaleString() } },
    },
  },
});

async function load() {
  const wanted = span;
  for (const button of buttons) button.ariaCurrent = button.dataset.span === span;
  const { url } = buttons.find((button) => button.dataset.span === span).dataset;
  // The header already says when the server cannot be reached, and the old points stay true.
  const reply = await fetch(url).then((response) => response.json()).catch(() => null);
  if (!reply || wanted !== span) return;
  Object.entries(reply.series).forEach(([name, data], index) => {
    // A dataset is kept, so that one hidden through the legend stays hidden.
    chart.data.datasets[index] ??= {
      label: name === "dead_letters" ? "Dead letters" : name,
      borderColor: color(name),
      backgroundColor: color(name),
      fill: { target: "origin", above: `${color(name)}14` },
    };
    Object.assign(chart.data.datasets[index], { data, spanGaps: SPANS[span].gap });
  });
  Object.assign(chart.options.scales.x, { min: reply.from, max: reply.to });
  card.querySelector(".plot p").hidden = Object.values(reply.series).some((data) => data.length);
  redraw();
}

function redraw() {
  chart.options.plugins.legend.labels.color = color("quiet");
  chart.update();
}

for (const button of buttons) {
  button.addEventListener("click", () => {
    span = button.dataset.span;
    history.replaceState(null, "", `?span=${span}`);
    load();
  });
}
// Unfold switches the theme by a class on the root element.
new MutationObserver(redraw).observe(document.documentElement, { attributeFilter: ["class"] });
setInterval(() => {
  if (!document.hidden && document.querySelector("#live-switch").dataset.state !== "stopped") load();
}, REFRESH_MS);
load();
