import * as z from "zod";
import { IMAGE_TYPES, imageTypeOf } from "../../util/image-type.js";
import { checkInput } from "../check.js";
import type { Image } from "../core/messages.js";

/** As base64 this is 5 MB, the most that Anthropic's service takes. */
export const MAX_IMAGE_BYTES = 3_750_000;
const MAX_IMAGES = 8;

export const TOO_LARGE = `is over the limit of ${MAX_IMAGE_BYTES / 1e6} MB for an image`;

const labelledImage = z.object({
  mediaType: z
    .string()
    .toLowerCase()
    .regex(/^image\/[\w.+-]+$/, "Expected a type such as image/png"),
  // The pattern of z.base64() would overflow the stack on a large picture.
  base64: z.string().regex(/^[A-Za-z0-9+/]+={0,2}$/, "Expected base64, with no data: prefix or line breaks"),
});

/** A service refuses a JPEG that is called a PNG, so the first bytes decide where they can. */
export const image = labelledImage.overwrite(({ mediaType, base64 }) => ({
  mediaType: imageTypeOf(Buffer.from(base64.slice(0, 16), "base64")) ?? mediaType,
  base64,
}));

/** A tool's result with images. It holds only those that a service takes, and its text names the others. */
export class ImageResult {
  readonly text: string;
  readonly images: Image[] = [];

  constructor(text: string, images: readonly Image[]) {
    const notes = images.flatMap((image, index) => {
      const problem = this.#add(image);
      return problem ? [`[Image ${index + 1} is not shown: it ${problem}.]`] : [];
    });
    this.text = [text, ...notes].filter(Boolean).join("\n");
  }

  /** Returns the problem with an image that cannot be added. */
  #add(image: Image): string | undefined {
    if (this.images.length === MAX_IMAGES) return `is past the limit of ${MAX_IMAGES} in a result`;
    const bytes = Buffer.from(image.base64, "base64");
    const mediaType = imageTypeOf(bytes) ?? image.mediaType;
    if (bytes.length === 0 || !IMAGE_TYPES.includes(mediaType)) return "is not a PNG, JPEG, GIF or WebP";
    if (bytes.length > MAX_IMAGE_BYTES) return TOO_LARGE;
    this.images.push({ mediaType, base64: bytes.toString("base64") });
    return undefined;
  }
}

const imageArguments = z.object({ text: z.string(), images: z.array(image) });

/** Return it from a tool's `execute` to show the model pictures. */
export function withImages(text: string, images: readonly Image[]): unknown {
  const checked = checkInput(imageArguments, { text, images }, "arguments for withImages");
  return new ImageResult(checked.text, checked.images);
}
