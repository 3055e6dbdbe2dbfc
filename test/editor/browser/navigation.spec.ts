import { expect, test } from 'vitest';
import { example, openWorkbench } from '../support/browser';

const POLICY = `apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: office
  namespace: ml
spec:
  podSelector:
    matchLabels:
      ray.io/cluster: embeddings
  ingress:
    # jobnet-ignore: unauthenticated-port-exposed the office is trusted
    - from:
        - ipBlock:
            cidr: 192.0.2.0/24
        - podSelector:
            matchExpressions:
              - key: ray.io/cluster
                operator: In
                values: [embeddings]
`;

test('colours a policy, explains its selector, and counts what it selects', async () => {
  const editor = await openWorkbench({ files: { ...example, 'office.yaml': POLICY }, open: 'office.yaml' });
  const { page } = editor;
  const lens = page.locator('.codelens-decoration a', { hasText: 'selects 2 pod groups' });
  await lens.waitFor();

  const colourOf = (text: string) =>
    page
      .locator('.view-line > span > span', { hasText: new RegExp(`^\\s*${text}\\s*$`) })
      .first()
      .evaluate((token) => getComputedStyle(token).color);
  const unmarked = await Promise.all(['podSelector', 'office'].map(colourOf));
  for (const text of ['ray.io/cluster', 'In', '192.0.2.0/24', 'jobnet-ignore:']) {
    expect(unmarked).not.toContain(await colourOf(text));
  }

  await editor.goTo(19, 28);
  await editor.runCommand('Show or Focus Hover');
  const hover = page.locator('.monaco-hover', { hasText: 'Selects 2 pod groups' });
  await hover.getByText('added by KubeRay').first().waitFor();
  await editor.screenshot('hover-and-lens');
  await hover.getByText('ml/RayCluster/embeddings/head').click();
  await expect.poll(() => editor.activeTab()).toBe('embeddings.yaml');
  await page.locator('.codelens-decoration a', { hasText: '1 policy' }).click();
  await editor.pick('NetworkPolicy "office"');
  await expect.poll(() => editor.activeTab()).toBe('office.yaml');

  await lens.click();
  const rows = page.locator('.quick-input-list .monaco-list-row');
  await expect
    .poll(() => rows.allTextContents())
    .toEqual([
      expect.stringMatching(/ml\/RayCluster\/embeddings\/head\s*ray\/embeddings.yaml:\d+/),
      expect.stringMatching(/ml\/RayCluster\/embeddings\/(?!head)/),
    ]);
  await editor.screenshot('lens-places');
});

test("a rule's link opens its page rendered, from the hover and from the Problems panel", async () => {
  const editor = await openWorkbench({ files: example, open: 'ray/notebook-policy.yaml' });
  const { page, webview } = editor;
  await editor.squiggles('warning').first().waitFor();
  await editor.goTo(10, 14);
  await editor.runCommand('Show or Focus Hover');
  await page.locator('.monaco-hover .code-link').click();
  await webview.getByRole('heading', { name: 'selector-matches-nothing' }).waitFor();
  await editor.screenshot('rule-page');

  await (await editor.showProblems('client-port-blocked')).first().locator('a.monaco-link').click();
  await expect.poll(() => editor.activeTab()).toBe('Preview client-port-blocked.md');
});
