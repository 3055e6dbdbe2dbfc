export type Release = readonly [major: number, minor: number];

/** The release that an image's tag starts with. */
export function releaseOf(image: string): Release | undefined {
  const [, major, minor] = /:v?(\d+)\.(\d+)[^/]*$/.exec(image) ?? [];
  return major && minor ? [Number(major), Number(minor)] : undefined;
}

/** Whether a release is a given one or later. */
export function isFrom([major, minor]: Release, first: Release): boolean {
  return major === first[0] ? minor >= first[1] : major > first[0];
}
