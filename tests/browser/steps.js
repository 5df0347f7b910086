// What a person does on a page, and what they wait to see.

export const press = (page, name) => page.getByRole("button", { name }).click();
export const open = (page, name) => page.getByRole("link", { name }).first().click();
export const unfold = (page, name) => page.getByText(`${name}…`).click();
export const field = (page, name) => page.getByRole("textbox", { name, exact: true });
export const heading = (page, name) => page.getByRole("heading", { name }).waitFor();
export const done = (page, words) => page.getByText(`Done: ${words}`).waitFor();
