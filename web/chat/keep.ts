const unsaved = new Set<string>();

/** Keeps a value across a reload. While the browser has no room for one, it asks before the page is left. */
export function keep(name: string, value: string): void {
  sessionStorage.removeItem(name);
  unsaved.delete(name);
  try {
    if (value) sessionStorage.setItem(name, value);
  } catch {
    unsaved.add(name);
  }
  window.onbeforeunload = unsaved.size > 0 ? (event) => event.preventDefault() : null;
}
