// MUI's components as they come, for a layout that has no fault.
import * as mui from "@mui/material";
import { createElement as h } from "react";
import { createRoot } from "react-dom/client";

const words = ["Orders", "Invoices", "Customers", "Products", "Reports", "Settings"];
const each = (component, props) => words.map((word) => h(component, { key: word, ...props(word) }));
const sentence = "The moon pulls the sea into two bulges, and the earth turns beneath them. ".repeat(3);
const row = (...children) => h(mui.Stack, { direction: "row", sx: { flexWrap: "wrap", gap: 2 } }, ...children);
const cells = () =>
  h(
    mui.TableRow,
    {},
    each(mui.TableCell, (children) => ({ children })),
  );

createRoot(document.body.appendChild(document.createElement("main"))).render(
  h(
    mui.Stack,
    { spacing: 2 },
    h(mui.CssBaseline),
    h(mui.AppBar, { position: "sticky" }, h(mui.Toolbar, {}, h(mui.Typography, { noWrap: true }, sentence))),
    h(
      mui.Breadcrumbs,
      {},
      each(mui.Link, (children) => ({ children, href: "#" })),
    ),
    h(
      mui.Tabs,
      { value: 0, variant: "scrollable" },
      each(mui.Tab, (label) => ({ label })),
    ),
    row(["text", "outlined", "contained"].map((variant) => h(mui.Button, { key: variant, variant }, variant))),
    row(
      h(mui.Button, { disabled: true }, "Off"),
      h(mui.Badge, { badgeContent: 4, color: "primary" }, h(mui.Avatar, { sx: { bgcolor: "primary.main" } }, "A")),
    ),
    row(
      each(mui.Chip, (label) => ({ label, onClick() {}, onDelete: () => Object.assign(window, { deleted: label }) })),
    ),
    ["outlined", "filled", "standard"].map((variant) =>
      h(mui.TextField, { key: variant, variant, label: variant, defaultValue: "Text", helperText: "Help" }),
    ),
    h(
      mui.TextField,
      { select: true, label: "Page", value: "Orders" },
      each(mui.MenuItem, (value) => ({ value, children: value })),
    ),
    row(
      [mui.Checkbox, mui.Radio, mui.Switch].map((control, i) =>
        h(mui.FormControlLabel, { key: words[i], label: words[i], control: h(control) }),
      ),
    ),
    h(
      mui.Box,
      { sx: { px: 3 } },
      h(mui.Slider, { defaultValue: 30, valueLabelDisplay: "auto", marks: [{ value: 30, label: "30°" }] }),
    ),
    h(mui.Rating, { defaultValue: 3 }),
    ["success", "info", "warning", "error"].map((severity) => h(mui.Alert, { key: severity, severity }, sentence)),
    h(mui.Accordion, {}, h(mui.AccordionSummary, {}, "Tides"), h(mui.AccordionDetails, {}, sentence)),
    h(mui.Card, {}, h(mui.CardHeader, { title: "Tides", subheader: "Today" }), h(mui.CardContent, {}, sentence)),
    h(
      mui.Stepper,
      { activeStep: 1, orientation: "vertical" },
      each(mui.Step, (word) => ({ children: h(mui.StepLabel, {}, word) })),
    ),
    h(
      mui.List,
      {},
      each(mui.ListItemButton, (primary) => ({ children: h(mui.ListItemText, { primary, secondary: sentence }) })),
    ),
    h(mui.TableContainer, {}, h(mui.Table, {}, h(mui.TableHead, {}, cells()), h(mui.TableBody, {}, cells()))),
    h(mui.Pagination, { count: 10 }),
    h(mui.LinearProgress),
  ),
);
held.Gallery = () => null;
