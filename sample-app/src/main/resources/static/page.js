// What the parts of the page share. Text reaches the page through textContent alone, so it stays text.

export const byId = id => document.getElementById(id);

export const count = new Intl.NumberFormat('en').format;

export const sleep = millis => new Promise(resolve => setTimeout(resolve, millis));

export function element(tag, properties, ...children) {
  const created = Object.assign(document.createElement(tag), properties);
  created.append(...children);
  return created;
}

/** Leaves text that has not changed alone, so that it stays selected and a screen reader does not repeat it. */
export function write(target, text) {
  if (target.textContent !== text) {
    target.textContent = text;
  }
}

export function say(status, text, tone = '') {
  write(status, text);
  status.dataset.tone = tone;
}

// A control that is `disabled` loses the focus, so a busy one is only marked.
export const isBusy = control => control.ariaDisabled === 'true';

export async function whileBusy(control, work) {
  control.ariaDisabled = 'true';
  try {
    await work();
  } finally {
    control.ariaDisabled = 'false';
  }
}

export const AWAY = 'The application is not answering.';

/** Answers the response and its JSON body, or null if the application is away. */
export async function request(url, options = {}) {
  try {
    const response = await fetch(url, {signal: AbortSignal.timeout(5000), ...options});
    return {response, body: await response.json()};
  } catch {
    return null;
  }
}
