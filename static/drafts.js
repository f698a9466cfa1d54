// Keeps what is typed into a `data-draft` form for as long as the tab lives, across a reload or a new sign-in.
"use strict";

const MAX_TEMPLATE_BYTES = 1024 * 1024;

/** @param {HTMLFormElement} form */
function keepDraft(form) {
  const key = `draft ${location.pathname}`;
  const fields = /** @type {NodeListOf<HTMLInputElement>} */ (form.querySelectorAll("[name]:not([type=file])"));
  const save = () => sessionStorage.setItem(key, JSON.stringify([...fields].map((field) => field.value)));
  if (form.dataset.draft === "sent") {
    save();
  } else {
    /** @type {string[]} */
    const draft = JSON.parse(sessionStorage.getItem(key) ?? "[]");
    if (draft.length === fields.length) fields.forEach((field, position) => (field.value = draft[position]));
  }
  form.addEventListener("input", ({ target }) => {
    if (target instanceof HTMLInputElement && target.files) {
      const isTooLarge = target.files[0]?.size > MAX_TEMPLATE_BYTES;
      target.setCustomValidity(isTooLarge ? "A template may have at most 1 MB." : "");
    }
    save();
  });
}

const draftForm = document.querySelector("form[data-draft]");
if (draftForm instanceof HTMLFormElement) keepDraft(draftForm);
