// If the scheduler has died, nothing rewrites this page. So it finds overdue datasets itself.
function showOverdue() {
  const cards = [...document.querySelectorAll("[data-overdue]")];
  const late = cards.filter((card) => Date.parse(card.dataset.overdue) < Date.now());
  for (const card of late) {
    card.querySelectorAll("[data-late]").forEach((part) => (part.hidden = false));
    const idle = card.querySelector("[data-since]");
    const hours = Math.floor((Date.now() - Date.parse(idle.dataset.since)) / 3600000);
    idle.textContent = hours < 48 ? `${hours} hour${hours === 1 ? "" : "s"}` : `${Math.floor(hours / 24)} days`;
  }
  const newly = late.filter((card) => card.classList.contains("passed"));
  if (!newly.length) return;
  const firstMild = cards.find((card) => !card.matches(".error, .failed, .overdue"));
  const place = firstMild.insertAdjacentElement("beforebegin", document.createElement("div"));
  newly.forEach((card) => card.classList.replace("passed", "overdue"));
  place.replaceWith(...newly);
  const needy = cards.filter((card) => !card.classList.contains("passed")).length;
  const datasets = `${cards.length} dataset${cards.length === 1 ? "" : "s"}`;
  document.querySelector("h1").textContent = `${needy} of ${datasets} need${needy === 1 ? "s" : ""} attention.`;
  document.querySelector("header").classList.replace("passed", "overdue");
  document.querySelector(".tally").hidden = true;
  document.title = `Data quality: ${needy} to look at`;
}
showOverdue();
setInterval(showOverdue, 60000);
