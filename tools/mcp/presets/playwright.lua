-- @playwright/mcp 0.0.86, with every capability.
--
-- A page's scripts see whatever is done to it, so acting on one is public. The browser may be signed in, so what
-- it shows is the user's alone. Nothing is trusted.

return { groups = {
  { names = "browser_cookie_get browser_cookie_list browser_get_config browser_localstorage_get \z
             browser_localstorage_list browser_route_list browser_sessionstorage_get browser_sessionstorage_list",
    effect = "read", audience = "user", returns = "string" },
  -- These only look, but they can also save what they see to a file.
  { names = "browser_console_messages browser_find browser_network_request browser_network_requests browser_pdf_save \z
             browser_snapshot browser_start_recording browser_start_tracing browser_start_video browser_stop_recording \z
             browser_stop_tracing browser_stop_video browser_take_screenshot browser_close",
    effect = "write", audience = "user", returns = "string" },
  { names = "browser_take_screenshot", returns = "content" },
  -- These search inside the page, or draw on it.
  { names = "browser_generate_locator browser_verify_element_visible browser_verify_list_visible \z
             browser_verify_text_visible browser_verify_value browser_wait_for",
    effect = "read", audience = "public", returns = "string" },
  { names = "browser_annotate browser_click browser_drag browser_emulate_media browser_fill_form browser_handle_dialog \z
             browser_hide_highlight browser_highlight browser_hover browser_mouse_click_xy browser_mouse_down \z
             browser_mouse_drag_xy browser_mouse_move_xy browser_mouse_up browser_mouse_wheel browser_navigate \z
             browser_navigate_back browser_network_state_set browser_press_key browser_resize browser_resume \z
             browser_select_option browser_tabs browser_type browser_unroute browser_video_chapter \z
             browser_video_hide_actions browser_video_show_actions",
    effect = "write", audience = "public", returns = "string" },
  -- These run code, hand over files, or change or copy who the browser is signed in as.
  { names = "browser_cookie_clear browser_cookie_delete browser_cookie_set browser_drop browser_evaluate \z
             browser_file_upload browser_localstorage_clear browser_localstorage_delete browser_localstorage_set \z
             browser_route browser_run_code_unsafe browser_sessionstorage_clear browser_sessionstorage_delete \z
             browser_sessionstorage_set browser_set_storage_state browser_storage_state",
    effect = "irreversible", audience = "public", discloses = { "paths" }, returns = "string" },
} }
