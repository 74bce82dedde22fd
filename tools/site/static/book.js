// What a page does for its reader: copy code, enlarge a figure, and show a search's hit.

function addCopyButtons() {
  for (const block of document.querySelectorAll(".bd-article div.highlight")) {
    if (block.closest(".cell_output .output.stream, .cell_output .text_plain")) continue;
    const button = document.createElement("button");
    button.className = "copy";
    button.setAttribute("aria-label", "Copy this code");
    button.addEventListener("click", async () => {
      const code = block.querySelector("pre");
      if (navigator.clipboard) {
        await navigator.clipboard.writeText(code.textContent);
      } else { // a page that is not served by https has no clipboard of that kind
        getSelection().selectAllChildren(code);
        document.execCommand("copy");
      }
      button.classList.add("copied");
      setTimeout(() => button.classList.remove("copied"), 1500);
    });
    block.append(button);
  }
}

function enlargeFiguresOnTap() {
  const dialog = document.createElement("dialog");
  dialog.className = "enlarged";
  dialog.addEventListener("click", () => dialog.close());
  document.body.append(dialog);
  for (const link of document.querySelectorAll("a.enlarge, .bd-article p > img")) {
    link.addEventListener("click", (event) => {
      event.preventDefault();
      const image = (link.querySelector("img") ?? link).cloneNode();
      image.removeAttribute("width");
      dialog.replaceChildren(image);
      dialog.showModal();
    });
  }
}

// On a phone, a table of sentences becomes a list of cards. Each cell then needs its heading.
function labelWordyTables() {
  for (const table of document.querySelectorAll(".bd-article table")) {
    const headings = [...table.querySelectorAll("thead th")].map((one) => one.textContent);
    const cells = [...table.querySelectorAll("tbody td")];
    const letters = cells.reduce((sum, cell) => sum + cell.textContent.length, 0);
    if (headings.length < 3 || letters < 16 * cells.length) continue;
    table.classList.add("wordy");
    for (const cell of cells) cell.dataset.heading = headings[cell.cellIndex];
  }
}

function closeDrawerOnChoice() {
  for (const drawer of document.querySelectorAll("dialog[id*=sidebar]")) {
    drawer.addEventListener("click", (event) => {
      if (event.target.closest("a[href]")) drawer.close();
    });
  }
}

// A search's result links only to its page, so the query is taken along.
function rememberTheQuery() {
  document.querySelector("#search-results")?.addEventListener("click", () => {
    sessionStorage.setItem("query", new URLSearchParams(location.search).get("q") ?? "");
  });
}

// The first paragraph that has the most of the query's words. Their endings may differ.
function paragraphSearchedFor() {
  const words = (sessionStorage.getItem("query") ?? "").toLowerCase().match(/\S+/g) ?? [];
  sessionStorage.removeItem("query");
  const stems = words.map((word) => word.slice(0, Math.max(4, word.length - 3)));
  let best = null;
  let most = 0;
  for (const paragraph of document.querySelectorAll(".bd-article :is(p, pre)")) {
    const text = paragraph.textContent.toLowerCase();
    const count = stems.filter((stem) => text.includes(stem)).length;
    if (count > most) [best, most] = [paragraph, count];
  }
  return best;
}

// Formulas change the page's height as they are typeset, so the place is found after that.
async function goToWhatWasAskedFor() {
  await window.MathJax?.startup?.promise;
  const anchor = document.getElementById(decodeURIComponent(location.hash.slice(1)));
  const hit = paragraphSearchedFor();
  if (anchor) {
    anchor.scrollIntoView({ behavior: "instant" });
  } else if (hit) {
    hit.classList.add("hit");
    hit.closest("details")?.setAttribute("open", "");
    hit.scrollIntoView({ behavior: "instant", block: "center" });
  }
}

addEventListener("DOMContentLoaded", () => {
  addCopyButtons();
  enlargeFiguresOnTap();
  labelWordyTables();
  closeDrawerOnChoice();
  rememberTheQuery();
});
addEventListener("load", () => setTimeout(goToWhatWasAskedFor, 50));
