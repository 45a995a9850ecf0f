const STORAGE_KEY = "tooltrail.theme";

/** Runs before the first paint, so that a chosen theme does not flash the other. */
export const APPLY_THEME_SCRIPT = `document.documentElement.dataset.theme=localStorage.getItem("${STORAGE_KEY}")??""`;

/** Choosing the system's own theme goes back to following the system. */
export function toggleTheme(): void {
  const { dataset } = document.documentElement;
  const system = matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light";
  const next = (dataset.theme || system) === "dark" ? "light" : "dark";
  dataset.theme = next === system ? "" : next;
  localStorage.setItem(STORAGE_KEY, dataset.theme);
}
