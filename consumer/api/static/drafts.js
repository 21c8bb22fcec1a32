// Keeps what the user typed, when a sample takes its place and when they leave the page and return.
// It stays in this tab's storage, which the browser clears when the tab is closed.

const KEY = "telescope-drafts";

export class Drafts {
  #field;
  #button;
  #setAside = [];
  #isSample = false;

  // `button` is shown while there is a text to go back to.
  constructor(field, button) {
    this.#field = field;
    this.#button = button;
    try {
      const stored = JSON.parse(sessionStorage.getItem(KEY));
      if (stored && !field.value) [field.value, this.#isSample, this.#setAside] = stored;
    } catch {} // the browser may forbid storage
    this.#save();
  }

  edited() {
    this.#isSample = false;
    this.#save();
  }

  showSample(text) {
    if (!this.#isSample && this.#field.value.trim()) this.#setAside.push(this.#field.value);
    this.#show(text, true);
  }

  restore() {
    this.#show(this.#setAside.pop() ?? "", false);
  }

  #show(text, isSample) {
    this.#field.value = text;
    this.#isSample = isSample;
    this.#save();
  }

  #save() {
    this.#button.hidden = !this.#setAside.length;
    try {
      sessionStorage.setItem(KEY, JSON.stringify([this.#field.value, this.#isSample, this.#setAside]));
    } catch {} // forbidden, or full
  }
}
