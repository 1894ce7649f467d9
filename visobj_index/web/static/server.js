// Requests to our own server.

async function request(url, options) {
  const response = await fetch(url, options).catch(() => {
    throw new Error("The server does not answer. Is visobj still running?");
  });
  if (response.ok) return response;
  const { error } = await response.json().catch(() => ({ error: `the server answered ${response.status}` }));
  throw new Error(`${error[0].toUpperCase()}${error.slice(1)}.`);
}

export const address = (path, values) => `${path}?${new URLSearchParams(values)}`;
export const get = async (url) => (await request(url)).json();
export const post = (url, body) => request(url, { method: "POST", body });

/** Another page, or this one as it is now. */
export async function page(url) {
  const response = await fetch(url);
  return { ok: response.ok, html: new DOMParser().parseFromString(await response.text(), "text/html") };
}
