// A page is read long after it is written, so ages are worked out here.
function showAges() {
  const words = new Intl.RelativeTimeFormat("en");
  for (const time of document.querySelectorAll("time[data-age]")) {
    const minutes = (Date.now() - Date.parse(time.dateTime)) / 60000;
    const [size, unit] = minutes < 90 ? [1, "minute"] : minutes < 2880 ? [60, "hour"] : [1440, "day"];
    time.title ||= time.textContent;
    time.textContent = minutes < 1 ? "just now" : words.format(-Math.round(minutes / size), unit);
  }
}
showAges();
setInterval(showAges, 60000);
