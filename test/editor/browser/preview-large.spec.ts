import type { Locator } from 'playwright-core';
import { expect, test } from 'vitest';
import { CROWDED_JOB } from '../../support/preview-workspaces';
import { openWorkbench } from '../support/browser';
import { countInGraph, countInLegend, findOverflowingParts, resizePreview } from '../support/preview';

async function openCrowdedJob() {
  const editor = await openWorkbench({ files: CROWDED_JOB, open: 'ray.yaml' });
  await editor.runCommand('View: Toggle Primary Side Bar Visibility');
  await editor.runCommand('JobNet: Preview Network Policies');
  await editor.webview.getByRole('heading', { name: 'demo' }).waitFor();
  return editor;
}

const boxOf = async (part: Locator) => (await part.boundingBox())!;

test('a crowded job shows its blocked clients first, opens the rest, and agrees with its legend', async () => {
  const editor = await openCrowdedJob();
  const { webview } = editor;
  const [clients, groups] = [/^client-/, /^gpu-/].map((name) => webview.getByRole('link', { name }));
  expect(await webview.getByRole('button', { name: /^Needed, blocked: client-[hij] → head/ }).count()).toBe(3);
  expect([await clients.count(), await groups.count()]).toEqual([4, 3]);
  const legend = await countInLegend(editor);
  expect(legend).toEqual({ blocked: 3, open: 8, allowed: 9 });
  expect(await countInGraph(editor)).toEqual(legend);
  await editor.screenshot('preview-folded');

  await webview.getByRole('button', { name: /^6 more, show all/ }).click();
  await expect.poll(() => clients.count()).toBe(10);
  await webview.getByRole('button', { name: /^5 more, show all/ }).press('Enter');
  await expect.poll(() => groups.count()).toBe(8);
  expect([await countInLegend(editor), await countInGraph(editor)]).toEqual([legend, legend]);
  await editor.screenshot('preview-unfolded');
  await webview.getByRole('button', { name: 'Fold', exact: true }).click();
  await expect.poll(() => clients.count()).toBe(4);

  // The list of fixes is longest for a blocked client, and the panel is now a third of the window.
  await resizePreview(editor, 380);
  await webview.getByRole('button', { name: /^Select the next of 3: Needed, blocked/ }).click();
  await webview
    .getByRole('button', { name: /^Add the client port/ })
    .nth(1)
    .waitFor();
  expect(await findOverflowingParts(editor)).toEqual([]);
  await editor.screenshot('preview-narrow-fixes');
});

test('the graph zooms, pans and fits, by mouse and by keyboard', async () => {
  const editor = await openCrowdedJob();
  const { webview, page } = editor;
  const [head, canvas] = [webview.getByRole('link', { name: /^head/ }), webview.locator('.canvas')];
  const [fitted, room] = [await boxOf(head), await boxOf(canvas)];
  const width = async () => (await boxOf(head)).width;

  await page.mouse.move(room.x + 20, room.y + 20);
  await page.mouse.wheel(0, -300);
  await expect.poll(width).toBeGreaterThan(fitted.width * 1.2);
  const zoomed = await boxOf(head);
  await page.mouse.down();
  await page.mouse.move(room.x + 120, room.y + 70, { steps: 4 });
  await page.mouse.up();
  await expect.poll(async () => Math.round((await boxOf(head)).x - zoomed.x)).toBe(100);
  await webview.getByRole('button', { name: 'Fit the graph' }).click();
  expect(await boxOf(head)).toEqual(fitted);
  await webview.getByRole('button', { name: 'Zoom out' }).click();
  expect(await width()).toBeLessThan(fitted.width);

  await page.keyboard.press('0');
  await page.keyboard.press('Shift+ArrowDown');
  await expect.poll(async () => Math.round(fitted.y - (await boxOf(head)).y)).toBe(80);
  for (let times = 0; times < 5; times++) await page.keyboard.press('+');
  await expect.poll(width).toBeGreaterThan(fitted.width * 3);

  // The picture follows the keyboard, and keeps its scale when the page is drawn anew.
  await head.focus();
  await page.keyboard.press('Home');
  const first = await boxOf(webview.locator(':focus'));
  expect([first.x >= room.x, first.y >= room.y]).toEqual([true, true]);
  await webview.getByRole('button', { name: /^Select the next of 9/ }).click();
  await webview.getByRole('heading', { name: 'Needed, allowed' }).waitFor();
  expect(await width()).toBeGreaterThan(fitted.width * 3);
  await page.keyboard.press('-');
  await expect.poll(width).toBeLessThan(fitted.width * 3);
});
