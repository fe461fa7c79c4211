// Requests to the server. One that fails throws an Error whose message is for the reader.
async function request(path, method = "GET", body = undefined) {
  const isJson = body && !(body instanceof Blob);
  const options = isJson ? { body: JSON.stringify(body), headers: { "Content-Type": "application/json" } } : { body };
  let response;
  try {
    response = await fetch(path, { method, ...options });
  } catch {
    throw new Error("The server doesn't answer. Check that it is running, and try again.");
  }
  if (response.ok) return response;
  const { detail } = await response.json().catch(() => ({ detail: `The server failed: ${response.statusText}.` }));
  throw Object.assign(new Error(detail), { status: response.status });
}

const requestJson = async (...what) => (await request(...what)).json();
const tablePath = (name, rest = "") => `v1/tables/${encodeURIComponent(name)}${rest}`;
const tableLink = (name) => `#table=${encodeURIComponent(name)}`;
const POLL_MILLISECONDS = 500;
