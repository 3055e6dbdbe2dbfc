import { readFileSync } from 'node:fs';
import path from 'node:path';
import type { Locator, Page } from 'playwright-core';
import { root } from '../../../scripts/lib/paths.mjs';
import { eventually } from './patience.mjs';

/** The limit for one try at something that is repeated until it works, such as a key that a busy editor drops. */
const ONE_TRY = { timeout: 10_000 };

const THEMES = {
  dark: { name: 'Dark Modern', className: 'vs-dark' },
  light: { name: 'Light Modern', className: 'vs' },
  'high-contrast': { name: 'Dark High Contrast', className: 'hc-black' },
  'high-contrast-light': { name: 'Light High Contrast', className: 'hc-light' },
};

/** Drives VS Code in a browser as a user would. Reading methods report the present moment: use `expect.poll`. */
export class Workbench {
  constructor(
    readonly page: Page,
    readonly folder: string,
  ) {}

  /** Runs a command from the palette, by its full title: "JobNet: Generate Network Policy". */
  async runCommand(title: string) {
    await this.quickOpen(`>${title}`, title);
  }

  async openFile(file: string) {
    await this.quickOpen(file, path.basename(file));
    await this.activeGroup.locator('.tab.active', { hasText: path.basename(file) }).waitFor();
  }

  /** Chooses an item of the quick pick that is open, or about to be. */
  async pick(text: string) {
    await this.quickPickRow(text).click();
  }

  /** Toggles some boxes of the quick pick that is open, or about to be, and accepts it. */
  async tick(texts: string[]) {
    for (const text of texts) await this.pick(text);
    await this.page.locator('.quick-input-widget').getByRole('button', { name: 'OK' }).click();
  }

  /** Types into the input box with this title, which is open or about to be, and presses Enter. */
  async answer(title: string, text: string) {
    await this.page.locator('.quick-input-title', { hasText: title }).waitFor();
    await this.page.locator('.quick-input-box input').fill(text);
    await this.page.keyboard.press('Enter');
  }

  /** Puts the cursor at a line and column of the active editor, counted from 1. */
  async goTo(line: number, column = 1) {
    await this.quickOpen(`:${line}:${column}`, `line ${line}`);
    // A key that is pressed before the editor has the focus again is lost.
    await this.page.locator('.quick-input-widget').waitFor({ state: 'hidden' });
    await this.activeGroup.locator('.monaco-editor.focused').waitFor();
  }

  squiggles(severity: 'error' | 'warning' | 'info') {
    return this.activeGroup.locator(`.monaco-editor .squiggly-${severity}`);
  }

  /** Opens the Problems panel on the problems whose rule or message contains `filter`, and returns their rows. */
  async showProblems(filter = '') {
    await this.runCommand('Problems: Focus on Problems View');
    await this.page.locator('.panel .viewpane-filter input:visible').fill(filter);
    return this.page.locator('.markers-panel .monaco-list-row:has(.marker-icon)', { hasText: filter });
  }

  /** Goes to a rule's first problem, and applies the quick fix whose title starts as given. */
  async applyQuickFix(rule: string, title: string) {
    await this.openQuickFixes(rule, title);
    // An invisible layer over the menu swallows clicks.
    await this.page.keyboard.press('Enter');
    await this.page.locator('.action-widget').first().waitFor({ state: 'hidden' });
  }

  /** Goes to a rule's first problem, and opens its quick fixes with the one whose title starts as given in focus. */
  async openQuickFixes(rule: string, title: string) {
    const problem = (await this.showProblems(rule)).first();
    const rows = this.page.locator('.action-widget .monaco-list-row.action');
    const focused = rows.and(this.page.locator('.focused'));
    await eventually(async () => {
      if (await rows.first().isVisible()) await this.page.keyboard.press('Escape');
      await problem.dblclick({ ...ONE_TRY, position: { x: 80, y: 10 } });
      await this.activeGroup.locator('.monaco-editor.focused').waitFor(ONE_TRY);
      await this.page.keyboard.press('ControlOrMeta+.');
      await focused.waitFor(ONE_TRY);
      for (let left = await rows.count(); left > 0; left--) {
        if ((await focused.innerText(ONE_TRY)).trim().startsWith(title)) return;
        await this.page.keyboard.press('ArrowDown');
      }
      throw new Error(`No "${title}" in: ${(await rows.allInnerTexts()).join('; ')}`);
    });
  }

  /** The lines that the active editor has on screen. */
  async editorText() {
    const lines = await this.activeGroup.locator('.view-lines .view-line').evaluateAll((elements: HTMLElement[]) =>
      // The editor reuses its elements, so their order in the page means nothing.
      elements.sort((a, b) => a.offsetTop - b.offsetTop).map((element) => element.textContent),
    );
    return lines.join('\n').replaceAll('\u00a0', ' ');
  }

  /** The file name on the active editor's tab. */
  activeTab() {
    return this.activeGroup.locator('.tab.active .label-name').innerText();
  }

  /** Saves the active editor. The write ends later, so poll `savedText`. */
  async save() {
    await this.runCommand('File: Save');
  }

  savedText(file: string) {
    return readFileSync(path.join(this.folder, file), 'utf8');
  }

  notification(text: string) {
    return this.page.locator('.notification-toast', { hasText: text });
  }

  /** The document inside the review of generated policies, whatever other webviews are open. */
  async review() {
    return eventually(async () => {
      for (const frame of this.page.frames()) if (await frame.locator('main.review').isVisible()) return frame;
      throw new Error('No review is open.');
    });
  }

  /** The document inside the webview that is open. */
  get webview() {
    return this.page.frameLocator('iframe.webview.ready').frameLocator('#active-frame');
  }

  async setTheme(theme: keyof typeof THEMES) {
    const { name, className } = THEMES[theme];
    await this.runCommand('Preferences: Color Theme');
    await this.page.getByPlaceholder('Select Color Theme').fill(name);
    await this.pick(name);
    await this.page.locator(`.monaco-workbench.${className}`).waitFor();
  }

  async reload() {
    await Promise.all([this.page.waitForEvent('load'), this.runCommand('Developer: Reload Window')]);
  }

  /** Leaves Restricted Mode. */
  async grantTrust() {
    await this.runCommand('Workspaces: Manage Workspace Trust');
    const trustEditor = this.page.locator('.workspace-trust-editor');
    await trustEditor.getByRole('button', { name: /^Trust(,|$)/ }).click();
    await this.page.locator('.statusbar-item', { hasText: 'Restricted Mode' }).waitFor({ state: 'hidden' });
    await this.page.getByRole('button', { name: 'Close Modal Editor' }).click();
  }

  /** Writes `out/screenshots/NAME.png`. */
  async screenshot(name: string) {
    // Wherever the last click left the mouse, it would bring up a tooltip.
    await this.page.mouse.move(0, 0);
    await this.page.screenshot({ animations: 'disabled', path: path.join(root, 'out/screenshots', `${name}.png`) });
  }

  private get activeGroup() {
    return this.page.locator('.editor-group-container.active');
  }

  private quickPickRow(text: string): Locator {
    return this.page.locator('.quick-input-list .monaco-list-row', { hasText: text }).first();
  }

  /** The list is made as it opens, so it is opened afresh until an extension that is still starting has filled it. */
  private async quickOpen(query: string, label: string) {
    const labels = this.page.locator('.quick-input-list .monaco-list-row .label-name');
    const exact = labels.filter({ has: this.page.getByText(label, { exact: true }) });
    const input = this.page.locator('.quick-input-box input');
    await eventually(async () => {
      // Keys go to a webview while it has the focus, but the title bar's search box opens the palette from anywhere.
      if (await input.isVisible()) await input.press('Escape', ONE_TRY);
      await this.page.locator('.command-center-center').click(ONE_TRY);
      await input.fill(query, ONE_TRY);
      await this.quickPickRow(label).waitFor(ONE_TRY);
      await ((await exact.count()) > 0 ? exact.first() : this.quickPickRow(label)).click(ONE_TRY);
    });
  }
}
