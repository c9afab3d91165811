// The files of a drop, including those in directories.

async function listDirectory(directory) {
  const reader = directory.createReader();
  const entries = [];
  // Each call returns a further chunk, and the last one is empty.
  for (;;) {
    const chunk = await new Promise((resolve, reject) => reader.readEntries(resolve, reject));
    if (!chunk.length) return entries.sort((a, b) => a.name.localeCompare(b.name));
    entries.push(...chunk.filter((entry) => !entry.name.startsWith(".")));
  }
}

async function collectFiles(entry, directoryName) {
  if (entry.isFile) {
    const file = await new Promise((resolve, reject) => entry.file(resolve, reject));
    return [{ file, specimen: directoryName }];
  }
  const name = entry.fullPath.slice(1);
  const children = await listDirectory(entry);
  return (await Promise.all(children.map((child) => collectFiles(child, name)))).flat();
}

/** Return each dropped file. If they are in several directories, each names a specimen. */
export async function readDroppedFiles(dataTransfer) {
  const entries = [...dataTransfer.items].map((item) => item.webkitGetAsEntry()).filter(Boolean);
  if (!entries.some((entry) => entry.isDirectory)) {
    return [...dataTransfer.files].map((file) => ({ file }));
  }
  const items = (await Promise.all(entries.map((entry) => collectFiles(entry, "")))).flat();
  const hasSeveralDirectories = new Set(items.map((item) => item.specimen)).size > 1;
  return hasSeveralDirectories ? items : items.map(({ file }) => ({ file }));
}
