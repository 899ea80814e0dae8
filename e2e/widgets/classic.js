import "./jquery.js";
import "jquery-ui/dist/jquery-ui.js";
import "jquery-ui/dist/themes/base/jquery-ui.css";
import IMask from "imask";
import Sortable from "sortablejs";

const list = (id, items) => `<ul id=${id}>${items.map((item) => `<li style="padding:8px">${item}</li>`).join("")}</ul>`;
document.body.innerHTML = `${list("fruit", ["Apple", "Banana", "Cherry"])}${list("pets", ["Cat", "Dog", "Eel"])}
  <label>Phone <input id=phone></label> <label>City <input id=city></label> <label>Count <input id=count value=1></label>
  <label for=speed>Speed</label> <select id=speed><option>Slow<option>Fast</select> <label>Day <input id=day></label>
  <div id=box style="width:100px;height:60px;border:1px solid">Box</div>`;
jQuery("#fruit").sortable();
Sortable.create(document.querySelector("#pets"));
jQuery("#city").autocomplete({ source: ["Bergen", "Oslo"] });
jQuery("#count").spinner({ max: 10 });
jQuery("#speed").selectmenu();
jQuery("#day").datepicker();
jQuery("#box").resizable();
const phone = IMask(document.querySelector("#phone"), { mask: "(000) 000-0000" });
held.Phone = () => phone.unmaskedValue;
for (const [name, id] of Object.entries({ City: "city", Count: "count", Speed: "speed", Day: "day" })) {
  held[name] = () => jQuery(`#${id}`).val();
}
for (const id of ["fruit", "pets"]) {
  held[id] = () => [...document.getElementById(id).children].map((item) => item.textContent);
}
