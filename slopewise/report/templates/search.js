const search = document.getElementById("search");
search.parentNode.hidden = false;
const show = () => {
  const words = search.value.trim().toLowerCase();
  const entries = [...document.querySelectorAll(".entry")];
  const holds = (element) => element.textContent.toLowerCase().includes(words);
  // A name if there is one; failing that, a level or a finding.
  const byName = entries.some((entry) => holds(entry.querySelector("h3")));
  for (const entry of entries) entry.hidden = !holds(byName ? entry.querySelector("h3") : entry);
  document.getElementById("names").hidden = words !== "";
  document.getElementById("none").hidden = entries.some((entry) => !entry.hidden);
};
search.addEventListener("input", show);
// A link to an entry must find it.
addEventListener("click", (event) => {
  if (event.target.closest("a")) {
    search.value = "";
    show();
  }
});
