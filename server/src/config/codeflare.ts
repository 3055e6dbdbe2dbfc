import * as z from 'zod';

export const codeFlareSection = z
  .strictObject({
    enabled: z.boolean().optional().describe('Whether the operator runs. True if this section is there.'),
    version: z.string().optional().describe('Its release, such as v1.15.0. The tag of its image by default.'),
    mTLSEnabled: z.boolean().optional().describe('Whether it turns on mutual TLS in Ray. True by default.'),
    rayDashboardOAuthEnabled: z
      .boolean()
      .optional()
      .describe('Whether it puts an OAuth proxy in front of the dashboard. True by default.'),
  })
  .describe('The CodeFlare operator, which adds policies to every Ray cluster, if it is not in the workspace.');
