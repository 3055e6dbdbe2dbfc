import { expect } from 'vitest';
import type { Workbench } from './workbench';

/** The legend's counts by state, without those that are zero. */
export function countInLegend({ webview }: Workbench) {
  return webview
    .locator('.legend button:enabled')
    .evaluateAll((entries) =>
      Object.fromEntries(entries.map((entry) => [entry.classList[1], Number(entry.querySelector('b')!.textContent)])),
    );
}

/** What a reader would count: each label once, or as often as it says. */
export function countInGraph({ webview }: Workbench) {
  return webview.locator('.pill').evaluateAll((pills) => {
    const counts: Record<string, number> = {};
    for (const pill of pills) {
      const times = Number(/×(\d+)$/.exec(pill.querySelector('text')!.textContent)?.[1] ?? 1);
      counts[pill.classList[1]] = (counts[pill.classList[1]] ?? 0) + times;
    }
    return counts;
  });
}

/** The text of each part of the explanation that spills over its neighbours. */
export function findOverflowingParts({ webview }: Workbench) {
  return webview
    .locator('.details > *')
    .evaluateAll((parts) =>
      parts
        .filter((part) => part.scrollHeight > part.clientHeight + 1 || part.scrollWidth > part.clientWidth + 1)
        .map((part) => part.textContent),
    );
}

/** Clicks its name, since a badge may lie at its centre. */
export function openCard({ webview }: Workbench, name: string | RegExp) {
  return webview.getByRole('link', { name }).locator('text').first().click();
}

/** Drags the border between the file and the preview. */
export async function resizePreview({ page, webview }: Workbench, width: number) {
  const { x, y, width: before } = (await page.locator('.editor-group-container').last().boundingBox())!;
  await page.mouse.move(x, y + 15);
  await page.mouse.down();
  await page.mouse.move(x + before - width, y + 15, { steps: 4 });
  await page.mouse.up();
  await expect
    .poll(async () => Math.abs((await webview.locator('body').boundingBox())!.width - width))
    .toBeLessThan(10);
}
