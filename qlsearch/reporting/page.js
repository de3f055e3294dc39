// Draws each figure from the JSON beside it.
const axis = { gridcolor: "#e8eaed", zeroline: false, automargin: true, title: { standoff: 8 } };
const template = {
  layout: {
    font: { family: "system-ui, sans-serif", size: 13, color: "#202124" },
    title: { x: 0, xref: "paper", y: 1, yanchor: "top", pad: { t: 8 }, font: { size: 14, weight: 600 } },
    colorway: ["#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9"],
    margin: { l: 56, r: 16, t: 36, b: 48 },
    legend: { orientation: "h", yref: "container", y: 0, yanchor: "bottom" },
    hovermode: "closest",
    xaxis: axis,
    yaxis: axis,
  },
};
const config = { responsive: true, displaylogo: false, modeBarButtons: [["zoom2d", "pan2d", "autoScale2d", "toImage"]] };

for (const figure of document.querySelectorAll("figure")) {
  const { data, layout } = JSON.parse(figure.querySelector("script").textContent);
  Plotly.newPlot(figure.querySelector(".chart"), data, { template, ...layout }, config);
}
