// The peer for the folder job: write each image in a folder as a JPEG at each size with sharp.
// usage: node sharp-folder.mjs FOLDER OUT 1600,800,320
import fs from "node:fs";
import path from "node:path";
import sharp from "sharp";

const [folder, out, sizes] = process.argv.slice(2);
/** @type {string[]} */
const names = fs.readdirSync(folder);
sharp.concurrency(1); // One image to a thread is its fastest setting for batches.
sharp.cache(false);

/** @returns {Promise<void>} once no name is left */
async function work() {
  for (let name = names.shift(); name; name = names.shift()) {
    for (const size of sizes.split(",").map(Number)) {
      await sharp(path.join(folder, name)).rotate().resize(size, size, { fit: "inside", withoutEnlargement: true })
        .jpeg({ quality: 85, optimiseCoding: false }).toFile(`${out}/${path.parse(name).name}_${size}.jpg`);
    }
  }
}
await Promise.all(Array.from({ length: 6 }, work));
