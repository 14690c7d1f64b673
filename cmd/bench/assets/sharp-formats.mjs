// Downloads a list of images and writes each in the given format with sharp.
// usage: node sharp-formats.mjs URLS OUT SIZE FORMAT QUALITY
import { readFileSync } from "node:fs";
import { get } from "node:http";
import { join, parse } from "node:path";
import { buffer } from "node:stream/consumers";
import sharp from "sharp";

const [list, out, size, format, quality] = process.argv.slice(2);
// Given a quality, sharp would reduce a PNG to a palette. GIF has no quality.
/** @type {{quality?: number}} */
const encoding = format === "png" || format === "gif" ? {} : { quality: Number(quality) };
/** @type {import("sharp").ResizeOptions} */
const box = { width: Number(size), height: Number(size), fit: "inside", withoutEnlargement: true };
const pending = readFileSync(list, "utf8").match(/\S+/g).values();

// Batches go fastest with a thread to an image and nothing cached.
sharp.concurrency(1);
sharp.cache(false);

/** @returns {Promise<void>} */
async function convertPending() {
  for (const url of pending) {
    const response = await new Promise((resolve, reject) => get(url, resolve).on("error", reject));
    const image = sharp(await buffer(response), { autoOrient: true, animated: format === "gif" });
    await image.resize(box).toFormat(format, encoding).toFile(join(out, `${parse(url).name}.${format}`));
  }
}
await Promise.all(Array.from({ length: 6 }, convertPending));
