import { expect } from 'vitest';
import { buildOverview, type OverviewQuery } from '../../server/src/features/preview/overview/overview';
import { buildPreview } from '../../server/src/features/preview/preview';
import type { Variant } from '../../server/src/features/preview/view';
import { runToEnd } from '../../server/src/util/steps';
import { ROOT, type Analysed } from './workspace';

/** A cursor on the first occurrence of some text. */
export function cursorOn(analysed: Analysed, text = '', file = 'all.yaml') {
  const offset = analysed.text(file).indexOf(text);
  expect(offset, `"${text}" in ${file}`).toBeGreaterThanOrEqual(0);
  return { cursor: { path: `${ROOT}/${file}`, offset } };
}

/** The preview of the first object of `all.yaml`. */
export function preview(analysed: Analysed, variant: Variant = 'written') {
  return buildPreview(analysed.workspace, cursorOn(analysed), variant) ?? expect.fail('no preview');
}

/** The overview of all namespaces, unless the query names one. */
export function overview({ workspace }: Analysed, query: OverviewQuery = {}) {
  return runToEnd(buildOverview(workspace, query)) ?? expect.fail('no overview');
}
