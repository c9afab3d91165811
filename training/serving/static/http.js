// Requests to the server, and downloads of their results.

const REVOKE_DELAY_MS = 60_000;

/** Post a FormData or a JSON body. Throw an Error with a readable message if that fails. */
export async function postRequest(path, body) {
  const options =
    body instanceof FormData
      ? { body }
      : { body: JSON.stringify(body), headers: { "Content-Type": "application/json" } };
  let response;
  try {
    response = await fetch(path, { method: "POST", ...options });
  } catch {
    throw new Error(
      "The request could not be sent. Check that the server is running. " +
        "If a file was changed or moved after you added it, add it again.",
    );
  }
  if (response.ok) return response;
  const problem = await response.json().catch(() => ({}));
  throw new Error(problem.detail ?? `The server failed with status ${response.status}.`);
}

export async function postForJson(path, body) {
  return (await postRequest(path, body)).json();
}

export function downloadUrl(url, fileName) {
  Object.assign(document.createElement("a"), { href: url, download: fileName }).click();
}

export function downloadBlob(blob, fileName) {
  const url = URL.createObjectURL(blob);
  downloadUrl(url, fileName);
  setTimeout(() => URL.revokeObjectURL(url), REVOKE_DELAY_MS);
}
