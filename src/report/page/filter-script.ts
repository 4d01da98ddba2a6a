/** Shows the filter, which is hidden without scripts, and hides the findings that do not match it. */
export const FILTER_SCRIPT = `
const form = document.querySelector('#filter');
const findings = [...document.querySelectorAll('.finding')].map((item) => [item, item.textContent.toLowerCase()]);
const menus = [...form.querySelectorAll('select')];
function apply() {
  const words = form.elements.words.value.toLowerCase().split(' ');
  let shown = 0;
  for (const [item, text] of findings) {
    const isChosen = menus.every(({ name, value }) => !value || item.dataset[name] === value);
    item.hidden = !(isChosen && words.every((word) => text.includes(word)));
    if (!item.hidden) shown++;
  }
  document.querySelector('#shown').value = shown < findings.length ? 'The filter shows ' + shown + ' of them.' : '';
}
form.addEventListener('input', apply);
form.addEventListener('submit', (event) => event.preventDefault());
form.hidden = false;
apply();
`;

/** The page's Content Security Policy lets only the script with this digest run. A test keeps it current. */
export const FILTER_SCRIPT_DIGEST = 'sha256-tXYVVgkMhclGxsCOuCHYGgg6G0FXWYHeeU9/AUJYmoI=';
