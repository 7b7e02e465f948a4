export { bucket } from "./bucket.ts";
export { bucketFolder } from "./bucket_folder.ts";
export { bucketObject } from "./bucket_object.ts";
